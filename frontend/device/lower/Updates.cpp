#include "frontend/device/lower/Updates.h"

#include "support/Budgets.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InlineAsm.h"

namespace gpurace::frontend {
using namespace llvm;

namespace {

/// How far before a store a test of its cell is looked for.
constexpr size_t NearbyBlocks = 8;

/// What an instruction does with its operands.
enum class Role { Scales, Passes, Accumulates, AccumulatesLast };

/// Half-precision arithmetic is inline PTX, and `min` a library function or an intrinsic.
Role roleOf(const CallInst &Call) {
  const auto *Code = dyn_cast<InlineAsm>(Call.getCalledOperand());
  const StringRef Text = Code ? Code->getAsmString() : Call.getCalledOperand()->getName();
  const auto Has = [&](std::initializer_list<StringRef> Words) {
    return any_of(Words, [&](StringRef Word) { return Text.contains_insensitive(Word); });
  };
  if (Has({"min", "max"}))
    return Role::Accumulates;
  // Before Hopper, a `bfloat16` sum is an `fma` with 1 or -1, and a product one with -0.
  if (Has({"fma", "fmuladd"}))
    return Has({"0x3f80", "0xbf80"}) ? Role::Accumulates
           : Has({"0x8000"})         ? Role::Scales
                                     : Role::AccumulatesLast;
  if (Has({"add", "sub"}))
    return Role::Accumulates;
  return Has({"cvt", "mov", "abs"}) ? Role::Passes : Role::Scales;
}

Role roleOf(const Instruction &I) {
  if (const auto *Call = dyn_cast<CallInst>(&I))
    return roleOf(*Call);
  if (isa<CmpInst>(I) ||
      is_contained({Instruction::Add, Instruction::FAdd, Instruction::Sub, Instruction::FSub,
                    Instruction::And, Instruction::Or, Instruction::Xor},
                   I.getOpcode()))
    return Role::Accumulates;
  if (I.getOpcode() == Instruction::SRem || I.getOpcode() == Instruction::URem)
    return Role::Passes;
  // A shift by a half or a whole word unpacks a vector.
  const auto *Bits = I.isShift() ? dyn_cast<ConstantInt>(I.getOperand(1)) : nullptr;
  return isa<CastInst, PHINode, SelectInst, FreezeInst, InsertElementInst, ExtractElementInst,
             InsertValueInst, ExtractValueInst, ShuffleVectorInst>(I) ||
                 (Bits && Bits->getLimitedValue() % 16 == 0)
             ? Role::Passes
             : Role::Scales;
}

} // namespace

SmallVector<const LoadInst *, 2> updatedLoads(const StoreInst &Store) {
  // With each value, whether something accumulates it on its way to the store.
  SmallSetVector<std::pair<const Value *, unsigned>, 16> Seen;
  Seen.insert({Store.getValueOperand(), false});
  SmallSetVector<const BasicBlock *, 8> Before;
  Before.insert(Store.getParent());
  for (size_t Next = 0; Next < std::min<size_t>(Before.size(), NearbyBlocks); ++Next)
    for (const BasicBlock *Each : predecessors(Before[Next]))
      if (const auto *Branch = dyn_cast<BranchInst>(Each->getTerminator());
          Before.insert(Each) && Branch && Branch->isConditional())
        Seen.insert({Branch->getCondition(), true});

  SmallVector<const LoadInst *, 2> Loads;
  for (size_t Next = 0; Next < std::min<size_t>(Seen.size(), budget::UpdateInstructions); ++Next) {
    const auto [Part, Accumulated] = Seen[Next];
    const auto *I = dyn_cast<Instruction>(Part);
    if (const auto *Load = dyn_cast<LoadInst>(Part); Load && Accumulated)
      Loads.push_back(Load);
    const Role Does = I ? roleOf(*I) : Role::Scales;
    if (Does == Role::AccumulatesLast)
      Seen.insert({cast<CallInst>(I)->getArgOperand(cast<CallInst>(I)->arg_size() - 1), true});
    else if (Does != Role::Scales)
      for (const Value *Operand : I->operand_values())
        Seen.insert({Operand, Accumulated || Does == Role::Accumulates});
  }
  return Loads;
}

} // namespace gpurace::frontend
