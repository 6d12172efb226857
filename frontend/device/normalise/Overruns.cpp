#include "frontend/device/normalise/Overruns.h"

#include "frontend/device/vocabulary/Names.h"
#include "frontend/device/vocabulary/Vocabulary.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gpurace::frontend {
namespace {

constexpr StringRef BoundsChecked = "gpurace.bounds";

bool checksBounds(const Function &F) {
  return F.getParent()->getModuleFlag(BoundsChecked) != nullptr;
}

/// The bytes that an instruction touches through this operand, or 0.
int64_t bytesThrough(const Use &Pointer) {
  const auto &I = *cast<Instruction>(Pointer.getUser());
  if (const auto *Range = dyn_cast<MemIntrinsic>(&I))
    return Range->getLengthInBytes().value_or(APInt()).getLimitedValue(INT32_MAX);
  const bool IsAddress = isa<LoadInst>(I) || (isa<StoreInst>(I) && Pointer.getOperandNo() == 1);
  return IsAddress ? I.getDataLayout().getTypeStoreSize(getLoadStoreType(&I)).getFixedValue() : 0;
}

} // namespace

void markBoundsChecked(Module &Target) { Target.addModuleFlag(Module::Max, BoundsChecked, 1); }

void nameVariables(const Function &Original, Function &Copy) {
  if (!checksBounds(Copy))
    return;
  DenseMap<const Value *, DILocalVariable *> Declared;
  for (const Instruction &I : instructions(Original))
    for (const DbgVariableRecord &Record : filterDbgVars(I.getDbgRecordRange()))
      if (Record.isDbgDeclare() || Record.isDbgAssign())
        Declared[Record.getAddress()] = Record.getVariable();
  for (const auto [From, To] : zip(Original.getEntryBlock(), Copy.getEntryBlock()))
    if (isa<AllocaInst>(From))
      To.setMetadata(vocabulary::VariableMetadata, Declared.lookup(&From));
}

void keepOverruns(Function &F) {
  if (!checksBounds(F))
    return;
  for (Instruction &I : instructions(F))
    for (Use &Pointer : I.operands()) {
      const int64_t Bytes = Pointer->getType()->isPointerTy() ? bytesThrough(Pointer) : 0;
      int64_t Offset = 0;
      const auto *Variable = Bytes == 0 ? nullptr
                                        : dyn_cast<AllocaInst>(GetPointerBaseWithConstantOffset(
                                              Pointer.get(), Offset, F.getDataLayout()));
      if (!Variable || !Variable->isStaticAlloca() ||
          (Offset >= 0 &&
           std::cmp_less_equal(Offset + Bytes,
                               Variable->getAllocationSize(F.getDataLayout())->getFixedValue())))
        continue;
      Instruction *Twin = Variable->clone();
      Twin->insertBefore(F.getEntryBlock().begin());
      // This is always zero, which only LLVM does not know.
      IRBuilder<> Builder(&I);
      Value *Zero = Builder.CreateLShr(
          vocabulary::emit(Builder, vocabulary::Op::ReadRegister, Builder.getInt32(0)), 16);
      Pointer.set(Builder.CreatePointerBitCastOrAddrSpaceCast(
          Builder.CreatePtrAdd(Builder.CreatePtrAdd(Twin, Zero), Builder.getInt64(Offset)),
          Pointer->getType()));
    }
}

} // namespace gpurace::frontend
