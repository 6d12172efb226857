// The relational functions. A true scalar is 1, and a true lane of a vector has all its bits set.
#include "frontend/clang/opencl/BodyBuilder.h"
#include "frontend/clang/opencl/Families.h"

using namespace llvm;

namespace gpurace::frontend::opencl {
namespace {

Value *bitsOf(BodyBuilder &B, Value *V) {
  return B.CreateBitCast(V, B.getIntNTy(V->getType()->getScalarSizeInBits()));
}

Value *truth(BodyBuilder &B, Value *Holds) {
  return B.CreateIntCast(Holds, B.resultElement(), /*isSigned=*/B.resultType()->isVectorTy());
}

/// With one operand, it is compared with itself.
template <CmpInst::Predicate Test> Value *compare(BodyBuilder &B, Values X) {
  return truth(B, B.CreateFCmp(Test, X.front(), X.back()));
}

template <CmpInst::Predicate Test> Value *compareWithInfinity(BodyBuilder &B, Values X) {
  Value *Size = B.intrinsic(Intrinsic::fabs, X);
  return truth(B, B.CreateFCmp(Test, Size, ConstantFP::getInfinity(Size->getType())));
}

Value *isNormal(BodyBuilder &B, Values X) {
  Type *Real = X[0]->getType();
  Value *Size = B.intrinsic(Intrinsic::fabs, X);
  Value *Least = ConstantFP::get(Real, APFloat::getSmallestNormalized(Real->getFltSemantics()));
  Value *IsFinite = B.CreateFCmpOLT(Size, ConstantFP::getInfinity(Real));
  return truth(B, B.CreateAnd(IsFinite, B.CreateFCmpOGE(Size, Least)));
}

Value *signBit(BodyBuilder &B, Values X) { return truth(B, B.CreateIsNeg(bitsOf(B, X[0]))); }

Value *select(BodyBuilder &B, Values X) {
  Value *Holds = B.resultType()->isVectorTy() ? B.CreateIsNeg(X[2]) : B.CreateIsNotNull(X[2]);
  return B.CreateSelect(Holds, X[1], X[0]);
}

Value *selectBits(BodyBuilder &B, Values X) {
  Value *Clear = bitsOf(B, X[0]), *Set = bitsOf(B, X[1]), *Mask = bitsOf(B, X[2]);
  Value *Kept = B.CreateAnd(Clear, B.CreateNot(Mask));
  return B.CreateBitCast(B.CreateOr(Kept, B.CreateAnd(Set, Mask)), X[0]->getType());
}

struct RelationRow {
  StringRef Name;
  StringRef Shape;
  Value *(*Compute)(BodyBuilder &, Values);
};

constexpr RelationRow Rows[] = {
    {"isequal", "i:ff", compare<CmpInst::FCMP_OEQ>},
    {"isnotequal", "i:ff", compare<CmpInst::FCMP_UNE>},
    {"isgreater", "i:ff", compare<CmpInst::FCMP_OGT>},
    {"isgreaterequal", "i:ff", compare<CmpInst::FCMP_OGE>},
    {"isless", "i:ff", compare<CmpInst::FCMP_OLT>},
    {"islessequal", "i:ff", compare<CmpInst::FCMP_OLE>},
    {"islessgreater", "i:ff", compare<CmpInst::FCMP_ONE>},
    {"isordered", "i:ff", compare<CmpInst::FCMP_ORD>},
    {"isunordered", "i:ff", compare<CmpInst::FCMP_UNO>},
    {"isnan", "i:f", compare<CmpInst::FCMP_UNO>},
    {"isfinite", "i:f", compareWithInfinity<CmpInst::FCMP_OLT>},
    {"isinf", "i:f", compareWithInfinity<CmpInst::FCMP_OEQ>},
    {"isnormal", "i:f", isNormal},
    {"signbit", "i:f", signBit},
    {"select", "x:xxi", select},
    {"bitselect", "x:xxx", selectBits},
};

/// These test the highest bit, even of a scalar.
bool defineAnyOrAll(BodyBuilder &B) {
  bool IsAll = B.name() == "all";
  if ((!IsAll && B.name() != "any") || !B.has("N:i"))
    return false;
  SmallVector<Value *> Lanes = B.lanesOf(B.argument(0));
  for (Value *&Lane : Lanes)
    Lane = B.CreateIsNeg(Lane);
  B.CreateRet(truth(B, IsAll ? B.CreateAnd(Lanes) : B.CreateOr(Lanes)));
  return true;
}

} // namespace

bool defineRelational(BodyBuilder &B) {
  const RelationRow *Row = B.rowIn(Rows);
  if (!Row || !B.hasByLane(Row->Shape))
    return defineAnyOrAll(B);
  B.CreateRet(B.byLane([&](Values X) { return Row->Compute(B, X); }));
  return true;
}

} // namespace gpurace::frontend::opencl
