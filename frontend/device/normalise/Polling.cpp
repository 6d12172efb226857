// Turns a loop that polls an mbarrier into one wait.
#include "frontend/device/normalise/LoopNest.h"
#include "frontend/device/normalise/Memory.h"
#include "frontend/device/normalise/Passes.h"
#include "frontend/device/vocabulary/Vocabulary.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gpurace::frontend {
namespace {

using vocabulary::Op;

constexpr StringRef PollPrefix = "gpurace.poll.";

SmallVector<CallInst *> pollsIn(Function &Kernel) {
  SmallVector<CallInst *> Polls;
  for (Instruction &I : instructions(Kernel))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && Call->getCalledOperand()->getName().starts_with(PollPrefix))
      Polls.push_back(Call);
  return Polls;
}

/// As in `if (++tries > limit) __trap();`. No verdict speaks of a run that traps.
bool onlyTraps(const BasicBlock &Block) {
  for (const Instruction &I : Block)
    if (I.mayHaveSideEffects() && !vocabulary::valueCallOf(I))
      return vocabulary::opOf(I) == Op::Trap;
  return false;
}

/// What one iteration of a loop does when its poll gives `Answer`.
struct Iteration {
  bool Repeats = false;
  bool Leaves = false;
  /// A value leaves the loop that depends on how often it ran.
  bool Leaks = false;

  Iteration(Loop &L, const LoopNest &Nest, CallInst &Poll, bool Answer) {
    Known[&Poll] = ConstantInt::getBool(Poll.getContext(), Answer);
    LoopBlocksRPO Order(&L);
    Order.perform(&Nest.Loops);
    for (BasicBlock *Block : Order) {
      if (Block != L.getHeader() && none_of(predecessors(Block), [&](BasicBlock *From) {
            return Taken.contains({From, Block});
          }))
        continue;
      for (Instruction &I : *Block)
        if (&I != &Poll && !(isa<PHINode>(I) && Block == L.getHeader()))
          evaluate(I);
      auto *Branch = cast<BranchInst>(Block->getTerminator());
      const auto *Decided = Branch->isConditional()
                                ? dyn_cast<ConstantInt>(valueOf(Branch->getCondition()))
                                : nullptr;
      // In `while (lap > 0 && !poll())`, the loop either never polls, or always goes that way.
      bool Hoisted = false;
      if (!Decided && Branch->isConditional() &&
          L.makeLoopInvariant(Branch->getCondition(), Hoisted))
        for (const unsigned Side : {0, 1})
          if (Nest.Dominators.dominates({Block, Branch->getSuccessor(Side)}, Poll.getParent()))
            Decided = ConstantInt::getBool(Poll.getContext(), Side == 0);
      for (BasicBlock *To : successors(Block)) {
        if (Decided && To != Branch->getSuccessor(Decided->isZero()))
          continue;
        Taken.insert({Block, To});
        Repeats |= To == L.getHeader();
        if (L.contains(To) || onlyTraps(*To))
          continue;
        Leaves = true;
        for (PHINode &Phi : To->phis())
          Leaks |= !L.isLoopInvariant(valueOf(Phi.getIncomingValueForBlock(Block)));
      }
    }
  }

private:
  Value *valueOf(Value *V) const { return Known.lookup_or(V, V); }

  void evaluate(Instruction &I) {
    SmallVector<Value *> Operands;
    if (auto *Phi = dyn_cast<PHINode>(&I)) {
      for (auto [From, V] : zip(Phi->blocks(), Phi->incoming_values()))
        if (Taken.contains({From, I.getParent()}))
          Operands.push_back(valueOf(V));
      if (all_equal(Operands))
        Known[&I] = Operands.front();
      return;
    }
    for (Value *V : I.operands())
      Operands.push_back(valueOf(V));
    if (!I.mayReadOrWriteMemory() && !I.isTerminator())
      if (Value *V = simplifyInstructionWithOperands(&I, Operands, I.getDataLayout()))
        Known[&I] = V;
  }

  DenseMap<Value *, Value *> Known;
  DenseSet<std::pair<BasicBlock *, BasicBlock *>> Taken;
};

/// Whether the failed polls leave no trace, and the loop ends with the first that succeeds.
bool onlyWaits(Loop &L, const LoopNest &Nest, CallInst &Poll) {
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block)
      if (&I != &Poll && I.mayHaveSideEffects() && !vocabulary::valueCallOf(I) &&
          vocabulary::opOf(I) != Op::ReadRegister)
        return false;
  bool Hoisted = false;
  if (!L.isInnermost() ||
      !all_of(Poll.args(), [&](Value *V) { return L.makeLoopInvariant(V, Hoisted); }))
    return false;
  Iteration Failed(L, Nest, Poll, false), Succeeded(L, Nest, Poll, true);
  return !Failed.Leaves && !Succeeded.Repeats && !Succeeded.Leaks;
}

bool computedAlike(const Value *A, const Value *B) {
  const auto *X = dyn_cast<Instruction>(A), *Y = dyn_cast<Instruction>(B);
  return A == B || (X && Y && !isa<PHINode, FreezeInst, AllocaInst>(X) &&
                    !X->mayReadOrWriteMemory() && X->isSameOperationAs(Y) &&
                    equal(X->operand_values(), Y->operand_values(), computedAlike));
}

/// A poll that comes before the wait for an earlier phase may succeed on the phase before that.
bool mayBeEarly(const CallInst &Poll, const Instruction &Test) {
  const Value *Barriers = getUnderlyingObject(Poll.getArgOperand(0));
  SmallSetVector<const Instruction *, 32> Between;
  Between.insert(&Test);
  for (size_t Next = 0; Next < Between.size(); ++Next) {
    const Instruction &I = *Between[Next];
    if (&I == &Poll)
      continue;
    if (is_contained({Op::MBarrierWait, Op::MBarrierWaitParity, Op::MBarrierInit},
                     vocabulary::opOf(I)))
      if (const Value *Other = getUnderlyingObject(I.getOperand(0));
          Other == Barriers || !isa<GlobalVariable>(Other) || !isa<GlobalVariable>(Barriers) ||
          cast<GlobalVariable>(Other)->isDeclaration())
        return true;
    if (I.getPrevNode())
      Between.insert(I.getPrevNode());
    else
      for (const BasicBlock *From : predecessors(I.getParent()))
        Between.insert(From->getTerminator());
  }
  return false;
}

/// For `done = try_wait(bar, phase); ...; if (!done) wait(bar, phase);`. To skip a wait that would
/// return at once changes nothing, so such a test may as well fail.
bool onlySkipsWait(CallInst &Poll) {
  Instruction *Test = &Poll;
  Constant *IfFailed = ConstantInt::getFalse(Poll.getContext());
  while (IfFailed && Test->hasOneUse() && !isa<BranchInst>(Test->user_back())) {
    Instruction *Next = Test->user_back();
    SmallVector<Value *> Operands(Next->operand_values());
    replace(Operands, static_cast<Value *>(Test), static_cast<Value *>(IfFailed));
    if (isa<PHINode>(Next) || Next->mayReadOrWriteMemory() || !all_of(Operands, IsaPred<Constant>))
      return false;
    IfFailed = dyn_cast_or_null<ConstantInt>(
        simplifyInstructionWithOperands(Next, Operands, Poll.getDataLayout()));
    Test = Next;
  }
  if (!IfFailed || !Test->hasOneUse())
    return Test->use_empty();
  const auto *Branch = cast<BranchInst>(Test->user_back());
  const BasicBlock *Slow = Branch->getSuccessor(IfFailed->isNullValue() ? 1 : 0);
  const BasicBlock *Join = Branch->getSuccessor(IfFailed->isNullValue() ? 0 : 1);
  bool Waits = false;
  for (const BasicBlock *Next = nullptr; Slow != Join; Slow = Next) {
    Next = Slow->getSingleSuccessor();
    if (!Next || !Slow->getSinglePredecessor())
      return false;
    for (const Instruction &I : *Slow) {
      const auto *Wait = dyn_cast<CallInst>(&I);
      if (!I.mayHaveSideEffects() || vocabulary::valueCallOf(I) ||
          vocabulary::opOf(I) == Op::ReadRegister)
        continue;
      if (!is_contained({Op::MBarrierWait, Op::MBarrierWaitParity}, vocabulary::opOf(I)) ||
          !equal(Wait->args(), Poll.args(), computedAlike) ||
          vocabulary::hasClusterScope(*Wait) != vocabulary::hasClusterScope(Poll))
        return false;
      Waits = true;
    }
  }
  return Waits && !mayBeEarly(Poll, *Branch) &&
         all_of(Join->phis(), [](const PHINode &Phi) { return Phi.hasConstantValue(); });
}

} // namespace

Value *emitPoll(IRBuilderBase &Builder, ArrayRef<Value *> Operands) {
  Value *Barrier = Builder.CreateAddrSpaceCast(Operands[0], Builder.getPtrTy());
  Type *Phase = Operands[1]->getType();
  FunctionCallee Poll = Builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      (PollPrefix + Twine(Phase->getIntegerBitWidth())).str(), Builder.getInt1Ty(),
      Builder.getPtrTy(), Phase, Builder.getInt1Ty());
  return Builder.CreateCall(Poll, {Barrier, Operands[1], Operands[2]});
}

bool resolvePolling(Function &Kernel) {
  if (pollsIn(Kernel).empty())
    return false;
  LoopNest Nest(Kernel);
  for (CallInst *Each : pollsIn(Kernel)) {
    CallInst &Poll = *Each;
    if (Loop *L = Nest.Loops.getLoopFor(Poll.getParent()); !L || !onlyWaits(*L, Nest, Poll))
      continue;
    IRBuilder<> Builder(&Poll);
    const bool ByToken = Poll.getArgOperand(1)->getType()->isIntegerTy(64);
    CallInst *Wait = vocabulary::emit(Builder, ByToken ? Op::MBarrierWait : Op::MBarrierWaitParity,
                                      SmallVector<Value *>(Poll.args()));
    if (vocabulary::hasClusterScope(Poll))
      vocabulary::markClusterScope(*Wait);
    Poll.replaceAllUsesWith(Builder.getTrue());
    Poll.eraseFromParent();
  }
  if (pollsIn(Kernel).empty())
    return true;
  simplify(Kernel);
  for (CallInst *Poll : pollsIn(Kernel)) {
    IRBuilder<> Builder(Poll);
    if (onlySkipsWait(*Poll)) {
      Poll->replaceAllUsesWith(Builder.getFalse());
    } else {
      vocabulary::emitUnsupported(Builder, "a test of an mbarrier that is not a plain wait loop");
      Poll->replaceAllUsesWith(undefinedValue(Builder, Poll->getType()));
    }
    Poll->eraseFromParent();
  }
  return true;
}

} // namespace gpurace::frontend
