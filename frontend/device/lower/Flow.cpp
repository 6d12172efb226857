#include "frontend/device/lower/Flow.h"

#include "frontend/device/vocabulary/Vocabulary.h"
#include "ir/Range.h"
#include "support/Budgets.h"
#include "support/DescribeBudget.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Instructions.h"

namespace gpurace::frontend {
using namespace llvm;
using vocabulary::Op;

namespace {

/// Whether another thread could notice the instruction.
bool hasEffect(const Instruction &I) {
  if (const auto *Store = dyn_cast<StoreInst>(&I))
    return !isa<AllocaInst>(getUnderlyingObject(Store->getPointerOperand()));
  if (const std::optional<Op> Operation = vocabulary::opOf(I))
    return !is_contained({Op::ReadRegister, Op::Assume, Op::Trap}, *Operation);
  return I.isAtomic() || (isa<CallInst>(I) && !vocabulary::valueCallOf(I));
}

bool exits(const Instruction &I) { return vocabulary::opOf(I) == Op::Return; }

} // namespace

Flow::Flow(const Function &Kernel) : Dominators(const_cast<Function &>(Kernel)), Loops(Dominators) {
  findLiveBlocks(Kernel);
  Regions.try_emplace(nullptr);
  for (const BasicBlock *Block : Order) {
    const Loop *In = loopOf(Block);
    if (In && In->getHeader() == Block) {
      if (In->getLoopDepth() > budget::LoopDepth)
        throw ir::LimitReached(describe(budget::LoopDepth));
      if (!In->getLoopLatch() || !In->getLoopPredecessor())
        throw ir::LimitReached("a loop with several entries");
      std::vector<Region::Node> &Outer = Regions[In->getParentLoop()].Nodes;
      Places[In] = Outer.size();
      Outer.push_back({Block, In});
    }
    Places[Block] = Regions[In].Nodes.size();
    Regions[In].Nodes.push_back({Block});
  }
  for (auto &[Of, Body] : Regions)
    connect(Of, Body);
}

void Flow::findLiveBlocks(const Function &Kernel) {
  DenseSet<const BasicBlock *> Finished, Trapping, Dead;
  for (const BasicBlock *Block : post_order(&Kernel)) {
    for (const BasicBlock *Next : successors(Block))
      if (!Finished.contains(Next) && !Dominators.dominates(Next, Block))
        throw ir::LimitReached("a loop with several entries");
    Finished.insert(Block);
    const auto AllIn = [Block](const DenseSet<const BasicBlock *> &Set) {
      return !isa<ReturnInst>(Block->getTerminator()) &&
             all_of(successors(Block), [&](const BasicBlock *Next) { return Set.contains(Next); });
    };
    if (AllIn(Trapping) && none_of(*Block, exits))
      Trapping.insert(Block);
    if (AllIn(Dead) && none_of(*Block, hasEffect))
      Dead.insert(Block);
    else
      Order.push_back(Block);
  }
  std::ranges::reverse(Order);
  Live.insert_range(Order);
  AlwaysTraps = Trapping.contains(&Kernel.getEntryBlock());
}

unsigned Flow::nodeOf(const Loop *Of, const BasicBlock *Block) const {
  const Loop *In = loopOf(Block);
  if (In == Of)
    return Places.at(Block);
  while (In->getParentLoop() != Of)
    In = In->getParentLoop();
  return Places.at(In);
}

void Flow::connect(const Loop *Of, Region &Body) {
  const unsigned End = Body.Nodes.size();
  std::vector<SmallVector<unsigned, 2>> Successors(End);
  for (auto [Index, Node] : enumerate(Body.Nodes))
    for (const BasicBlock *From : Node.Inner ? ArrayRef<const BasicBlock *>(Node.Inner->getBlocks())
                                             : ArrayRef(Node.Block)) {
      SmallPtrSet<const BasicBlock *, 2> Seen;
      for (const BasicBlock *To : successors(From)) {
        if (!isLive(To) || (Node.Inner && Node.Inner->contains(To)) || !Seen.insert(To).second)
          continue;
        const bool Leaves = Of && !Of->contains(To);
        if (Leaves)
          Body.Exits.push_back({From, To});
        const unsigned Next = Leaves || (Of && To == Of->getHeader()) ? End : nodeOf(Of, To);
        Successors[Index].push_back(Next);
        if (Next == End)
          continue;
        Region::Node &Target = Body.Nodes[Next];
        unsigned Other = Index;
        if (Target.Entries.empty())
          Target.Dominator = Index;
        while (Other != Target.Dominator) {
          unsigned &Later = Other > Target.Dominator ? Other : Target.Dominator;
          Later = Body.Nodes[Later].Dominator;
        }
        Target.Entries.push_back({From, To});
      }
    }

  std::vector<unsigned> PostDominators(End, End);
  for (unsigned Index = End; Index-- > 0;) {
    unsigned Join = Successors[Index].empty() ? End : Successors[Index].front();
    for (unsigned Other : Successors[Index])
      while (Other != Join) {
        unsigned &Earlier = Other < Join ? Other : Join;
        Earlier = PostDominators[Earlier];
      }
    PostDominators[Index] = Join;
    if (Join != End && Body.Nodes[Join].Dominator == Index)
      Body.Nodes[Join].PostDominates = true;
  }
}

} // namespace gpurace::frontend
