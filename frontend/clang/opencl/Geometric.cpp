// The geometric functions, by their textbook formulas. These do not rescale, so a length whose
// square overflows is infinite.
#include "frontend/clang/opencl/BodyBuilder.h"
#include "frontend/clang/opencl/Families.h"

using namespace llvm;

namespace gpurace::frontend::opencl {
namespace {

using Lanes = SmallVector<Value *>;

Lanes dot(BodyBuilder &B, Values P, Values Q) {
  Value *Sum = nullptr;
  for (auto [Left, Right] : zip_equal(P, Q)) {
    Value *Product = B.CreateFMul(Left, Right);
    Sum = Sum ? B.CreateFAdd(Sum, Product) : Product;
  }
  return {Sum};
}

Lanes length(BodyBuilder &B, Values P, Values) {
  return {B.intrinsic(Intrinsic::sqrt, dot(B, P, P))};
}

Lanes distance(BodyBuilder &B, Values P, Values Q) {
  Lanes Difference;
  for (auto [Left, Right] : zip_equal(P, Q))
    Difference.push_back(B.CreateFSub(Left, Right));
  return length(B, Difference, {});
}

/// The zero vector stays as it is.
Lanes normalize(BodyBuilder &B, Values P, Values) {
  Value *Square = dot(B, P, P).front(), *Scale = B.libdevice("rsqrt", Square);
  Value *IsZero = B.CreateFCmpOEQ(Square, ConstantFP::getZero(Square->getType()));
  Lanes Result;
  for (Value *Lane : P)
    Result.push_back(B.CreateSelect(IsZero, Lane, B.CreateFMul(Lane, Scale)));
  return Result;
}

/// A fourth lane is 0.
Lanes cross(BodyBuilder &B, Values P, Values Q) {
  Lanes Result(P.size(), ConstantFP::getZero(P.front()->getType()));
  for (unsigned Lane = 0; Lane < 3; ++Lane) {
    unsigned Next = (Lane + 1) % 3, Last = (Lane + 2) % 3;
    Value *Forward = B.CreateFMul(P[Next], Q[Last]);
    Result[Lane] = B.CreateFSub(Forward, B.CreateFMul(P[Last], Q[Next]));
  }
  return Result;
}

struct GeometricRow {
  StringRef Name;
  StringRef Shape;
  Lanes (*Compute)(BodyBuilder &, Values, Values);
  unsigned LeastLanes = 1;
};

constexpr GeometricRow Rows[] = {
    {"dot", "F:ff", dot},
    {"cross", "f:ff", cross, 3},
    {"length", "F:f", length},
    {"fast_length", "F:f", length},
    {"distance", "F:ff", distance},
    {"fast_distance", "F:ff", distance},
    {"normalize", "f:f", normalize},
    {"fast_normalize", "f:f", normalize},
};

} // namespace

bool defineGeometric(BodyBuilder &B) {
  const GeometricRow *Row = B.rowIn(Rows);
  if (!Row || !B.has(Row->Shape))
    return false;
  Type *Point = B.argument(0)->getType();
  if (laneCount(Point) < Row->LeastLanes || B.argument(B.argumentCount() - 1)->getType() != Point ||
      (Row->Shape.front() == 'f' && B.resultType() != Point))
    return false;
  std::array<Lanes, 2> Operands;
  for (unsigned Index = 0; Index < B.argumentCount(); ++Index)
    for (Value *Lane : B.lanesOf(B.argument(Index)))
      Operands[Index].push_back(B.promote(Lane));
  Lanes Result = Row->Compute(B, Operands[0], Operands[1]);
  for (Value *&Lane : Result)
    Lane = B.CreateFPCast(Lane, B.resultElement());
  B.CreateRet(B.join(Result));
  return true;
}

} // namespace gpurace::frontend::opencl
