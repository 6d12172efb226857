#include "runtime-check/cpu/Flow.h"

#include "frontend/device/vocabulary/Returns.h"
#include "frontend/device/vocabulary/Vocabulary.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace gpurace::runtime {

Flow::Flow(const Function &Kernel, bool CountsAllLoops)
    : Loops(DominatorTree(const_cast<Function &>(Kernel))) {
  layOut(nullptr, to_vector(ReversePostOrderTraversal<const Function *>(&Kernel)));
  for (const Loop *Outer : Loops)
    count(*Outer, CountsAllLoops);
}

void Flow::layOut(const Loop *Within, ArrayRef<const BasicBlock *> Sorted) {
  for (auto [Index, Block] : enumerate(Sorted)) {
    const Loop *Around = Loops.getLoopFor(Block);
    if (Around == Within) {
      Order.push_back(Block);
    } else if (Around && Around->getParentLoop() == Within && Around->getHeader() == Block) {
      layOut(Around, Sorted.drop_front(Index));
    }
  }
}

static bool waitsForOthers(const Instruction &I) {
  using vocabulary::Op;
  std::optional<Op> Does = vocabulary::opOf(I);
  return (Does >= Op::Barrier && Does <= Op::GridSync) || Does == Op::MBarrierWait ||
         Does == Op::MBarrierWaitParity || Does == Op::MatrixSync || Does == Op::WarpgroupSync;
}

void Flow::count(const Loop &Outer, bool All) {
  if (!All && none_of(Outer.blocks(),
                      [](const BasicBlock *Block) { return any_of(*Block, waitsForOthers); }))
    return;
  unsigned Index = Counters.size();
  Counters[&Outer] = {Index, Index};
  for (const Loop *Inner : Outer)
    count(*Inner, All);
  Counters[&Outer].InnerEnd = Counters.size();
}

std::optional<Flow::Counter> Flow::counterAt(const BasicBlock &Header) const {
  auto Found = Counters.find(Loops.getLoopFor(&Header));
  if (Found == Counters.end() || Found->first->getHeader() != &Header)
    return std::nullopt;
  return Found->second;
}

std::strong_ordering Flow::compareTrips(const Loop *Within, const ProgramPoint &A,
                                        const ProgramPoint &B) const {
  auto Result = std::strong_ordering::equal;
  for (; Within; Within = Within->getParentLoop())
    if (auto Found = Counters.find(Within); Found != Counters.end())
      if (unsigned Index = Found->second.Index; A.Trips[Index] != B.Trips[Index])
        Result = A.Trips[Index] <=> B.Trips[Index];
  return Result;
}

std::strong_ordering Flow::compare(const ProgramPoint &A, const ProgramPoint &B) const {
  if (A.Trips == B.Trips)
    return A.Place <=> B.Place;
  const Loop *Common = Loops.getLoopFor(A.At->getParent());
  while (Common && !Common->contains(B.At))
    Common = Common->getParentLoop();
  auto ByTrips = compareTrips(Common, A, B);
  return ByTrips != 0 ? ByTrips : A.Place <=> B.Place;
}

bool Flow::ranOn(const ProgramPoint &Barrier, const ProgramPoint &Return) {
  const Loop *Common =
      vocabulary::loopWrittenAround(*Return.At, Loops.getLoopFor(Barrier.At->getParent()));
  if (auto ByTrips = compareTrips(Common, Return, Barrier); ByTrips != 0)
    return ByTrips > 0;
  auto [Entry, IsNew] = Reaches.try_emplace({Barrier.At, Return.At});
  if (IsNew)
    Entry->second = vocabulary::comesAfter(*Return.At, *Barrier.At, Common);
  return Entry->second;
}

static bool isIdle(const Instruction &I) {
  return vocabulary::valueCallOf(I) ||
         (!isa<CallInst>(I) && !I.isAtomic() && !I.mayWriteToMemory());
}

const BasicBlock *Flow::idleUntil(const BasicBlock &Branching) {
  auto [Entry, IsNew] = IdleUntil.try_emplace(&Branching);
  if (!IsNew)
    return Entry->second;
  if (!Joins)
    Joins.emplace(const_cast<Function &>(*Branching.getParent()));
  const BasicBlock *Join = Joins->getNode(&Branching)->getIDom()->getBlock();
  if (!Join)
    return nullptr;
  df_iterator_default_set<const BasicBlock *> Visited;
  Visited.insert(Join);
  for (const BasicBlock *Arm : successors(&Branching))
    for (const BasicBlock *Block : depth_first_ext(Arm, Visited))
      if (Block == &Branching || !all_of(*Block, isIdle))
        return nullptr;
  return Entry->second = Join;
}

} // namespace gpurace::runtime
