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

/// The size of a variable whose loads LLVM may fold: a local one, or a constant.
std::optional<uint64_t> foldableSizeOf(const Value &Variable, const DataLayout &Layout) {
  if (const auto *Local = dyn_cast<AllocaInst>(&Variable); Local && Local->isStaticAlloca())
    return Local->getAllocationSize(Layout)->getFixedValue();
  if (const auto *Table = dyn_cast<GlobalVariable>(&Variable);
      Table && Table->isConstant() && Table->hasInitializer())
    return Layout.getTypeAllocSize(Table->getValueType()).getFixedValue();
  return std::nullopt;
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
      if (Bytes == 0)
        continue;
      int64_t Offset = 0;
      Value *Variable = GetPointerBaseWithConstantOffset(Pointer.get(), Offset, F.getDataLayout());
      const std::optional<uint64_t> Size = foldableSizeOf(*Variable, F.getDataLayout());
      if (!Size || (Offset >= 0 && std::cmp_less_equal(Offset + Bytes, *Size)))
        continue;
      if (const auto *Local = dyn_cast<AllocaInst>(Variable)) {
        Instruction *Twin = Local->clone();
        Twin->insertBefore(F.getEntryBlock().begin());
        Variable = Twin;
      }
      // This is always zero, which only LLVM does not know.
      IRBuilder<> Builder(&I);
      Value *Zero = Builder.CreateLShr(
          vocabulary::emit(Builder, vocabulary::Op::ReadRegister, Builder.getInt32(0)), 16);
      Pointer.set(Builder.CreatePointerBitCastOrAddrSpaceCast(
          Builder.CreatePtrAdd(Builder.CreatePtrAdd(Variable, Zero), Builder.getInt64(Offset)),
          Pointer->getType()));
    }
}

} // namespace gpurace::frontend
