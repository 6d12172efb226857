#include "frontend/clang/opencl/BodyBuilder.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gpurace::frontend::opencl {
namespace {

/// As in the name of an intrinsic: `.v4f32`.
std::string suffixOf(const Type *Whole) {
  if (Whole->isPointerTy())
    return ".p" + utostr(Whole->getPointerAddressSpace());
  return (Whole->isVectorTy() ? ".v" + utostr(laneCount(Whole)) : ".") +
         (Whole->isFPOrFPVectorTy() ? "f" : "i") + utostr(Whole->getScalarSizeInBits());
}

} // namespace

unsigned laneCount(const Type *Whole) {
  const auto *Vector = dyn_cast<FixedVectorType>(Whole);
  return Vector ? Vector->getNumElements() : 1;
}

bool BodyBuilder::hasByLane(StringRef Shape) const {
  return has(Shape) && all_of(Defined.getFunctionType()->params(), [&](const Type *Parameter) {
           return !Parameter->isVectorTy() || laneCount(Parameter) == laneCount(resultType());
         });
}

SmallVector<Value *> BodyBuilder::lanesOf(Value *Whole) {
  if (!Whole->getType()->isVectorTy())
    return {Whole};
  SmallVector<Value *> Lanes;
  for (unsigned Lane = 0; Lane < laneCount(Whole->getType()); ++Lane)
    Lanes.push_back(CreateExtractElement(Whole, Lane));
  return Lanes;
}

Value *BodyBuilder::join(Values Lanes) {
  if (Lanes.size() == 1)
    return Lanes.front();
  Value *Whole = PoisonValue::get(FixedVectorType::get(Lanes.front()->getType(), Lanes.size()));
  for (auto [Index, Lane] : enumerate(Lanes))
    Whole = CreateInsertElement(Whole, Lane, Index);
  return Whole;
}

Value *BodyBuilder::byLane(function_ref<Value *(Values)> Compute) {
  SmallVector<Value *> Results;
  for (unsigned Lane = 0; Lane < laneCount(resultType()); ++Lane) {
    SmallVector<Value *> Operands;
    for (Argument &Whole : Defined.args())
      Operands.push_back(Whole.getType()->isVectorTy() ? CreateExtractElement(&Whole, Lane)
                                                       : &Whole);
    Results.push_back(Compute(Operands));
  }
  return join(Results);
}

Value *BodyBuilder::promote(Value *Scalar) {
  return Scalar->getType()->isHalfTy() ? CreateFPExt(Scalar, getFloatTy()) : Scalar;
}

Value *BodyBuilder::call(const Twine &Name, Type *Result, Values Operands) {
  SmallVector<Type *> Parameters;
  for (const Value *Operand : Operands)
    Parameters.push_back(Operand->getType());
  auto *Prototype = FunctionType::get(Result, Parameters, /*isVarArg=*/false);
  return CreateCall(Defined.getParent()->getOrInsertFunction(Name.str(), Prototype), Operands);
}

Value *BodyBuilder::callOverload(const Twine &Name, Type *Result, Values Operands) {
  std::string Types = suffixOf(Result);
  for (const Value *Operand : Operands)
    Types += suffixOf(Operand->getType());
  return call(Name + Types, Result, Operands);
}

Value *BodyBuilder::libdevice(StringRef Stem, Values Operands, Type *Result) {
  Type *Real = Operands.front()->getType();
  return call("__nv_" + Stem + (Real->isFloatTy() ? "f" : ""), Result ? Result : Real, Operands);
}

Value *BodyBuilder::intrinsic(Intrinsic::ID Which, Values Operands) {
  return CreateIntrinsic(Which, {Operands.front()->getType()}, Operands);
}

} // namespace gpurace::frontend::opencl
