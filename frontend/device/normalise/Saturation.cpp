// `i = i < end - step ? i + step : end` keeps a loop's index from wrapping. It visits the same
// indices as `i += step`, which has a closed form.
#include "frontend/device/normalise/Passes.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gpurace::frontend {
namespace {

/// The test that picks a phi's first or second value, if a plain `if` and `else` lead to it.
const Value *testOf(const PHINode &Choice, unsigned Taken) {
  const BasicBlock *Then = Choice.getIncomingBlock(Taken),
                   *Else = Choice.getIncomingBlock(1 - Taken);
  const BasicBlock *Fork = Then->getSinglePredecessor();
  const auto *Branch = Fork ? dyn_cast<BranchInst>(Fork->getTerminator()) : nullptr;
  return Branch && Branch->isConditional() && Branch->getSuccessor(0) == Then &&
                 Else->getSinglePredecessor() == Fork
             ? Branch->getCondition()
             : nullptr;
}

/// Whether the loop of this index ends as soon as it is not below `End`, and nothing sees it then.
bool endsAt(const PHINode &Index, const Value *End, CmpInst::Predicate Less) {
  const BasicBlock *Header = Index.getParent();
  BasicBlock *Body = nullptr, *Exit = nullptr;
  if (!match(Header->getTerminator(),
             m_Br(m_SpecificICmp(Less, m_Specific(&Index), m_Specific(End)), m_BasicBlock(Body),
                  m_BasicBlock(Exit))) ||
      !Body->getSinglePredecessor())
    return false;
  const DominatorTree Tree(*Body->getParent());
  const auto *Bound = dyn_cast<Instruction>(End);
  return (!Bound || Tree.properlyDominates(Bound->getParent(), Header)) &&
         all_of(Index.uses(), [&](const Use &Each) {
           return (Each.getUser() == Header->getTerminator()->getOperand(0) &&
                   Each.getUser()->hasOneUse()) ||
                  Tree.dominates(BasicBlockEdge(Header, Body), Each);
         });
}

} // namespace

bool straightenSaturatingSteps(Function &Kernel) {
  bool Changed = false;
  for (Instruction &Each : instructions(Kernel)) {
    auto *Next = dyn_cast<PHINode>(&Each);
    auto *Index = Next && Next->getNumIncomingValues() == 2 && Next->hasOneUse()
                      ? dyn_cast<PHINode>(Next->user_back())
                      : nullptr;
    for (unsigned Taken = 0; Index && Taken < 2; ++Taken) {
      Value *Step = nullptr, *End = Next->getIncomingValue(1 - Taken);
      const Value *Test = testOf(*Next, Taken);
      CmpPredicate Less;
      if (!Test ||
          !match(Next->getIncomingValue(Taken), m_c_Add(m_Specific(Index), m_Value(Step))) ||
          !match(Test, m_ICmp(Less, m_Specific(Index), m_Sub(m_Specific(End), m_Specific(Step)))) ||
          !ICmpInst::isLT(Less) || !endsAt(*Index, End, Less))
        continue;
      Next->replaceAllUsesWith(
          IRBuilder<>(Next->getParent(), Next->getParent()->getFirstInsertionPt())
              .CreateAdd(Index, Step));
      Changed = true;
      break;
    }
  }
  return Changed;
}

} // namespace gpurace::frontend
