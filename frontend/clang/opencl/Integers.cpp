// The integer functions, with their exact values. The prover follows no value beyond 64 bits, and
// does best on arithmetic that does not wrap, so the formulas avoid both where they can.
#include "frontend/clang/opencl/BodyBuilder.h"
#include "frontend/clang/opencl/Families.h"

using namespace llvm;

namespace gpurace::frontend::opencl {
namespace {

unsigned widthOf(const Value *V) { return V->getType()->getIntegerBitWidth(); }

Value *number(const Value *Like, int64_t N) { return ConstantInt::getSigned(Like->getType(), N); }

Value *lowest(BodyBuilder &B, unsigned Width) {
  return B.getInt(B.isSigned() ? APInt::getSignedMinValue(Width) : APInt::getZero(Width));
}

Value *highest(BodyBuilder &B, unsigned Width) {
  return B.getInt(B.isSigned() ? APInt::getSignedMaxValue(Width) : APInt::getAllOnes(Width));
}

Value *resize(BodyBuilder &B, Value *V, unsigned Width) {
  return B.CreateIntCast(V, B.getIntNTy(Width), B.isSigned());
}

Value *shiftRight(BodyBuilder &B, Value *V, unsigned By) {
  return B.isSigned() ? B.CreateAShr(V, By) : B.CreateLShr(V, By);
}

Value *minimum(BodyBuilder &B, Values X) {
  return B.intrinsic(B.isSigned() ? Intrinsic::smin : Intrinsic::umin, X);
}

Value *maximum(BodyBuilder &B, Values X) {
  return B.intrinsic(B.isSigned() ? Intrinsic::smax : Intrinsic::umax, X);
}

Value *clamp(BodyBuilder &B, Values X) { return minimum(B, {maximum(B, {X[0], X[1]}), X[2]}); }

Value *absolute(BodyBuilder &B, Values X) {
  return B.isSigned() ? B.intrinsic(Intrinsic::abs, {X[0], B.getFalse()}) : X[0];
}

Value *absoluteDifference(BodyBuilder &B, Values X) {
  Value *Larger = maximum(B, X);
  return B.CreateSub(Larger, minimum(B, X));
}

/// Adds as much of the second operand as there is room for.
Value *addSaturated(BodyBuilder &B, Values X) {
  unsigned Width = widthOf(X[0]);
  if (!B.isSigned())
    return B.CreateAdd(X[0], minimum(B, {X[1], B.CreateSub(highest(B, Width), X[0])}));
  Value *Least = B.CreateSub(lowest(B, Width), minimum(B, {X[0], number(X[0], 0)}));
  Value *Most = B.CreateSub(highest(B, Width), maximum(B, {X[0], number(X[0], 0)}));
  return B.CreateAdd(X[0], clamp(B, {X[1], Least, Most}));
}

Value *subtractSaturated(BodyBuilder &B, Values X) {
  unsigned Width = widthOf(X[0]);
  if (!B.isSigned())
    return B.CreateSub(X[0], minimum(B, X));
  Value *Least = B.CreateSub(maximum(B, {X[0], number(X[0], -1)}), highest(B, Width));
  Value *Most = B.CreateSub(minimum(B, {X[0], number(X[0], -1)}), lowest(B, Width));
  return B.CreateSub(X[0], clamp(B, {X[1], Least, Most}));
}

/// `(x + y + Rounding) >> 1`
template <int Rounding> Value *average(BodyBuilder &B, Values X) {
  Value *Halves = B.getInt64(0), *Rest = B.getInt64(Rounding);
  for (Value *Operand : X) {
    // Two 64-bit values have no room for their sum, so each is halved first.
    if (widthOf(Operand) == 64) {
      Halves = B.CreateAdd(Halves, shiftRight(B, Operand, 1));
      Operand = B.CreateAnd(Operand, 1);
    }
    Rest = B.CreateAdd(Rest, resize(B, Operand, 64));
  }
  return resize(B, B.CreateAdd(Halves, shiftRight(B, Rest, 1)), widthOf(X[0]));
}

/// For operands of up to 32 bits.
Value *wideProduct(BodyBuilder &B, Values X) {
  Value *Left = resize(B, X[0], 64);
  return B.CreateMul(Left, resize(B, X[1], 64));
}

/// The high word of a 64-bit product, by long multiplication with 32-bit digits. Only the upper
/// digits carry a sign, and no partial sum overflows.
Value *highWord(BodyBuilder &B, Values X) {
  auto Lower = [&](Value *V) { return B.CreateAnd(V, UINT32_MAX); };
  auto Upper = [&](Value *V) { return shiftRight(B, V, 32); };
  Value *X0 = Lower(X[0]), *X1 = Upper(X[0]), *Y0 = Lower(X[1]), *Y1 = Upper(X[1]);
  Value *Carry = B.CreateLShr(B.CreateMul(X0, Y0), 32);
  Value *First = B.CreateAdd(B.CreateMul(X1, Y0), Carry), *Kept = Lower(First);
  Value *Second = B.CreateAdd(B.CreateMul(X0, Y1), Kept);
  Value *High = B.CreateMul(X1, Y1);
  High = B.CreateAdd(High, Upper(First));
  return B.CreateAdd(High, Upper(Second));
}

Value *multiplyHigh(BodyBuilder &B, Values X) {
  unsigned Width = widthOf(X[0]);
  return Width == 64 ? highWord(B, X) : resize(B, shiftRight(B, wideProduct(B, X), Width), Width);
}

/// Forms the 128-bit result in two words. It fits if the high word only extends the low one.
Value *multiplyAddSaturated64(BodyBuilder &B, Values X) {
  auto Extension = [&](Value *V) { return B.isSigned() ? B.CreateAShr(V, 63) : B.getInt64(0); };
  Value *Product = B.CreateMul(X[0], X[1]), *Low = B.CreateAdd(Product, X[2]);
  Value *Carry = B.CreateZExt(B.CreateICmpULT(Low, X[2]), B.getInt64Ty());
  Value *High = B.CreateAdd(highWord(B, X), Carry);
  High = B.CreateAdd(High, Extension(X[2]));
  Value *Limit = B.CreateXor(Extension(High), highest(B, 64));
  return B.CreateSelect(B.CreateICmpEQ(High, Extension(Low)), Low, Limit);
}

Value *multiplyAddSaturated(BodyBuilder &B, Values X) {
  unsigned Width = widthOf(X[0]);
  if (Width == 64)
    return multiplyAddSaturated64(B, X);
  Value *Product = wideProduct(B, X), *Sum = B.CreateAdd(Product, resize(B, X[2], 64));
  Value *Least = resize(B, lowest(B, Width), 64), *Most = resize(B, highest(B, Width), 64);
  return resize(B, clamp(B, {Sum, Least, Most}), Width);
}

/// Beyond 24 bits the implementation defines the result. The full product is one that it may give.
Value *multiply24(BodyBuilder &B, Values X) { return B.CreateMul(X[0], X[1]); }

template <Value *(*Multiply)(BodyBuilder &, Values)> Value *thenAdd(BodyBuilder &B, Values X) {
  return B.CreateAdd(Multiply(B, X), X[2]);
}

Value *rotate(BodyBuilder &B, Values X) {
  unsigned Width = widthOf(X[0]);
  Value *Left = B.CreateAnd(X[1], Width - 1);
  Value *Right = B.CreateAnd(B.CreateSub(number(Left, Width), Left), Width - 1);
  Value *Upper = B.CreateShl(X[0], Left);
  return B.CreateOr(Upper, B.CreateLShr(X[0], Right));
}

Value *upsample(BodyBuilder &B, Values X) {
  Type *Wide = B.resultElement();
  Value *Upper = B.CreateShl(B.CreateIntCast(X[0], Wide, B.isSigned()), widthOf(X[0]));
  return B.CreateAdd(Upper, B.CreateZExt(X[1], Wide));
}

/// Zero gives the width.
template <Intrinsic::ID Count> Value *countZeros(BodyBuilder &B, Values X) {
  return B.intrinsic(Count, {X[0], B.getFalse()});
}

Value *countOnes(BodyBuilder &B, Values X) { return B.intrinsic(Intrinsic::ctpop, X); }

struct IntegerRow {
  StringRef Name;
  StringRef Shape;
  Value *(*Compute)(BodyBuilder &, Values);
  /// The result's width, in widths of the operands.
  unsigned Widening = 1;
};

constexpr IntegerRow Rows[] = {
    {"abs", "i:i", absolute},
    {"abs_diff", "i:ii", absoluteDifference},
    {"add_sat", "i:ii", addSaturated},
    {"sub_sat", "i:ii", subtractSaturated},
    {"hadd", "i:ii", average<0>},
    {"rhadd", "i:ii", average<1>},
    {"min", "i:ii", minimum},
    {"max", "i:ii", maximum},
    {"clamp", "i:iii", clamp},
    {"clz", "i:i", countZeros<Intrinsic::ctlz>},
    {"ctz", "i:i", countZeros<Intrinsic::cttz>},
    {"popcount", "i:i", countOnes},
    {"mul_hi", "i:ii", multiplyHigh},
    {"mad_hi", "i:iii", thenAdd<multiplyHigh>},
    {"mad_sat", "i:iii", multiplyAddSaturated},
    {"mul24", "n:nn", multiply24},
    {"mad24", "n:nnn", thenAdd<multiply24>},
    {"rotate", "i:ii", rotate},
    {"upsample", "j:ii", upsample, 2},
};

} // namespace

bool defineInteger(BodyBuilder &B) {
  const IntegerRow *Row = B.rowIn(Rows);
  if (!Row || !B.hasByLane(Row->Shape) ||
      B.resultType()->getScalarSizeInBits() !=
          Row->Widening * B.argument(0)->getType()->getScalarSizeInBits())
    return false;
  B.CreateRet(B.byLane([&](Values X) { return Row->Compute(B, X); }));
  return true;
}

bool defineVendorArithmetic(BodyBuilder &B) {
  constexpr StringRef Prefixes[] = {"amd_", "arm_dot", "dot_", "bitfield_", "bit_reverse"};
  if (none_of(Prefixes, [&](StringRef Prefix) { return B.name().starts_with(Prefix); }) ||
      B.resultType()->isVoidTy())
    return false;
  SmallVector<Value *> Operands;
  for (unsigned Index = 0; Index < B.argumentCount(); ++Index)
    if (B.argument(Index)->getType()->isPointerTy())
      return false;
  for (unsigned Index = 0; Index < B.argumentCount(); ++Index)
    append_range(Operands, B.lanesOf(B.argument(Index)));
  B.CreateRet(B.callOverload("opaque." + B.name(), B.resultType(), Operands));
  return true;
}

} // namespace gpurace::frontend::opencl
