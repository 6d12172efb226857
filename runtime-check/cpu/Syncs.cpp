// The barriers of blocks, clusters and grids, and mbarriers.
#include "runtime-check/cpu/Syncs.h"

#include "support/Budgets.h"

#include "llvm/IR/Instructions.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace gpurace::runtime {

using State = Thread::State;
using vocabulary::Op;

static void giveCounts(ArrayRef<Thread *> Group) {
  auto Counting =
      make_filter_range(Group, [](Thread *T) { return T->At->operation() == Op::BarrierCount; });
  Datum Count;
  for (const Thread *T : Counting) {
    Count.Bits += T->Operands[2].Bits;
    Count.Doubts |= T->Operands[2].Doubts;
  }
  for (Thread *T : Counting)
    T->give(Count);
}

void Syncs::wait(Thread &T, Rendezvous &At) {
  Threads.suspend(T, State::Waiting);
  T.Awaits = &At;
  At.Waiting.push_back(&T);
}

static void acquire(Thread &T, Rendezvous &From) {
  Op Does = T.At->operation();
  bool Acquires =
      Does == Op::ClusterWait ? T.Operands[0].Bits : Does < Op::MBarrierWait || T.Operands[2].Bits;
  Timeline &Own = T.Time;
  if (!Acquires)
    return Own.acquire(From.Completed, false);
  if (From.Last && From.Last->Phase == From.Phase && From.Last->Before == Own.Sees &&
      From.Last->WarpBefore == Own.WarpKnows) {
    std::tie(Own.Sees, Own.WarpKnows) = std::tie(From.Last->After, From.Last->WarpAfter);
    return;
  }
  From.Last = {.Phase = From.Phase, .Before = Own.Sees, .WarpBefore = Own.WarpKnows};
  Own.acquire(From.Completed, true);
  std::tie(From.Last->After, From.Last->WarpAfter) = std::tie(Own.Sees, Own.WarpKnows);
}

void Syncs::completePhase(Rendezvous &At) {
  At.Completed.join(std::exchange(At.Arrivals, {}).sum());
  ++At.Phase;
  At.Arrived = 0;
  giveCounts(At.Waiting);
  for (Thread *T : std::exchange(At.Waiting, {})) {
    acquire(*T, At);
    Threads.wake(*T);
  }
}

static bool isLegalBarrier(const Thread &T, const ir::Target &Machine) {
  uint64_t Id = T.Operands[0].Bits, Count = T.Operands[1].Bits;
  const bool OfTile = !vocabulary::instructionOf(*cast<CallInst>(T.At->Source)).empty();
  return (Id < Machine.NamedBarriers || OfTile) && Count % Machine.WarpSize == 0 &&
         (Count || T.At->operation() != Op::BarrierArrive);
}

void Syncs::blockBarrier(Thread &T) {
  if (!isLegalBarrier(T, Shape.Machine)) {
    reportSkip(T, T);
    T.In->Diverged = true;
    if (T.At->operation() == Op::BarrierCount)
      T.give({0, Uncomputed});
    return;
  }
  if (T.Operands[0].Bits || T.Operands[1].Bits)
    return gather(T, Shape.Machine.fullMask());
  Threads.suspend(T, State::Waiting);
  T.Awaits = &T.In->AtBarrier;
  T.In->AtBarrier.push_back(&T);
  tryBlock(*T.In);
}

/// Where threads wait at different calls, only the earliest go on. In
/// `if (t < 16) __syncthreads(); __syncthreads();` they then reach the second call too, and only
/// the first is reported.
void Syncs::tryBlock(Block &B) {
  if (B.AtBarrier.empty() || B.AtBarrier.size() < B.Live)
    return;
  ThreadList Group = std::exchange(B.AtBarrier, {});
  if (auto Counted = B.Named.find(0); Counted != B.Named.end() && Counted->second.Arrived)
    return Threads.strand(*Group[0], "barrier 0 is used with and without a count");
  if (!all_of(Group,
              [](Thread *T) { return vocabulary::isUnaligned(*cast<CallInst>(T->At->Source)); }))
    B.AtBarrier = Threads.keepEarliest(Group);
  const Thread &Speaker = speakerOf(Group);
  if (!B.AtBarrier.empty()) {
    reportSkip(Speaker, speakerOf(B.AtBarrier));
    B.Diverged = true;
  }
  for (const Thread *Gone : B.Departed)
    reportSkip(Speaker, *Gone);
  if (orders(Speaker))
    meet(Group, true);
  giveCounts(Group);
  for (Thread *T : Group)
    Threads.wake(*T);
}

/// A named barrier counts whole warps, however many lanes they have. It orders only the warps of
/// one phase.
void Syncs::arriveAtNamed(ArrayRef<Thread *> Lanes) {
  const Thread &First = *Lanes.front();
  Block &B = *First.In;
  NamedBarrier &At = B.Named[First.Operands[0].Bits];
  const uint64_t Count = First.Operands[1].Bits ? First.Operands[1].Bits : B.Threads.size();
  if (At.Arrived && At.Expected != Count) {
    reportDeadlock(First, At.Waiting.empty() ? First : speakerOf(At.Waiting), nullptr,
                   formatv("one warp counts {0} threads at barrier {1}, and another {2}", Count,
                           First.Operands[0].Bits, At.Expected));
    B.Diverged = true;
  }
  At.Expected = Count;
  for (Thread *T : Lanes) {
    At.Arrivals.add(T->Time);
    if (T->At->operation() == Op::BarrierArrive) {
      Threads.wake(*T);
    } else {
      T->Awaits = &At;
      At.Waiting.push_back(T);
    }
  }
  At.Completed = {};
  At.Warps.insert(First.WarpIndex);
  At.Arrived += Shape.Machine.WarpSize;
  if (At.Arrived >= Count) {
    At.Warps.clear();
    completePhase(At);
  }
}

/// The hardware releases a barrier that waits only for threads that have exited.
bool Syncs::releaseAbandoned(Block &B) {
  for (auto &[Id, At] : B.Named) {
    if (At.Waiting.empty() || At.Waiting.size() < B.Live)
      continue;
    ThreadList Missing;
    for (Thread &T : B.Threads)
      if (!At.Warps.contains(T.WarpIndex))
        Missing.push_back(&T);
    if (Missing.empty())
      continue;
    // A count does not say which warps belong, so one that left in time excuses the rest.
    const Thread &Speaker = speakerOf(At.Waiting);
    auto *Excused = find_if(Missing, [&](Thread *T) { return leftInTime(Speaker, *T); });
    reportSkip(Speaker, Excused != Missing.end() ? **Excused : speakerOf(Missing));
    At.Warps.clear();
    completePhase(At);
    return true;
  }
  return false;
}

void Syncs::tryWide(WideBarrier &At, const iterator_range<std::deque<Block>::iterator> &Members,
                    unsigned Blocks) {
  if (!At.Arrived || At.Arrived + At.Gone - At.GoneAfterArriving < Blocks * Shape.blockThreads())
    return;
  if (!At.Waiting.empty())
    for (const Thread &Speaker = speakerOf(At.Waiting); const Block &B : Members)
      for (const Thread *Gone : B.Departed)
        if (&At == &GridBarrier || Gone->ClusterArrivals <= At.Phase)
          reportSkip(Speaker, *Gone);
  At.GoneAfterArriving = 0;
  completePhase(At);
}

void Syncs::clusterBarrier(Thread &T) {
  WideBarrier &At = ClusterBarriers[Shape.clusterOf(T.Time.Self)];
  bool HasArrived = T.ClusterArrivals > At.Phase;
  if (T.At->operation() == Op::ClusterWait)
    return HasArrived ? wait(T, At) : acquire(T, At);
  if (HasArrived)
    return Threads.strand(T, "a thread arrives at the cluster's barrier twice");
  At.Arrivals.add(T.Time, T.Operands[0].Bits);
  T.ClusterArrivals = At.Phase + 1;
  ++At.Arrived;
  tryWide(At, Threads.clusterOf(T), Shape.clusterBlocks());
}

void Syncs::gridSync(Thread &T) {
  if (!Shape.isWhole()) {
    // No thread gets past this, so each that exits has skipped it.
    if (!AtGridSync) {
      AtGridSync = &T;
      for (const Block &B : Threads.blocks())
        for (const Thread *Gone : B.Departed)
          reportSkip(T, *Gone);
    }
    return Threads.strand(T, "a grid sync waits for more blocks than a run holds");
  }
  GridBarrier.Arrivals.add(T.Time);
  ++GridBarrier.Arrived;
  wait(T, GridBarrier);
  tryWide(GridBarrier, Threads.blocks(), Shape.blocks());
}

/// Completes the phase if all have arrived and its copies can land.
bool Syncs::tryPhase(MBarrier &Object) {
  if (Object.Arrived != Object.Expected || !Object.IsInitialised || !Object.Bytes.land())
    return false;
  Object.Bytes.complete(Object.Arrivals.sum());
  completePhase(Object);
  return true;
}

/// Copies land only when a thread needs them to, unless the run is to let others get ahead.
void Syncs::notify(MBarrier &Object) {
  if (Object.Bytes.isSettled() || !Object.Waiting.empty() || Threads.FirstIsSlow)
    tryPhase(Object);
}

void Syncs::arrive(Thread &T, MBarrier &Object) {
  const uint64_t Count = T.Operands[1].Bits;
  if (T.At->operation() == Op::CopyArrive) {
    Object.Arrivals.add(T.Time);
    Object.Arrivals.addCopies(T.Time);
    Object.Arrived += Count;
  } else {
    Object.Arrivals.add(T.Time, T.Operands[2].Bits);
    T.give({Object.Phase});
    // Dropping out lowers what this phase still needs just as arriving does.
    if (T.Operands[3].Bits)
      Object.Expected -= std::min<uint64_t>(Count, Object.Expected);
    else
      Object.Arrived += Count;
  }
  if (Object.Arrived <= Object.Expected)
    return notify(Object);
  reportDeadlock(T, T, &Object,
                 formatv("phase {0} gets {1} arrivals, and expects only {2}", Object.Phase,
                         Object.Arrived, Object.Expected));
  Threads.strand(T, "an mbarrier gets more arrivals than it expects");
}

void Syncs::mbarrier(Thread &T, MBarrier &Object) {
  Op Does = T.At->operation();
  uint64_t Operand = T.Operands[1].Bits;
  if (Does == Op::MBarrierInit) {
    if (Object.IsInitialised && !Object.Waiting.empty())
      return Threads.strand(T, "an mbarrier is initialised while threads wait at it");
    for (Thread *Early :
         std::exchange(Object, {.Object = Object.Object, .Offset = Object.Offset}).Waiting)
      Threads.wake(*Early);
    Object.IsInitialised = true;
    Object.Expected = Operand;
    return;
  }
  if (!Object.IsInitialised) {
    // The thread might as well have come later, and so it tries again then.
    T.Next = T.At->Place;
    return wait(T, Object);
  }
  if (Does == Op::MBarrierWait || Does == Op::MBarrierWaitParity) {
    bool IsOpen =
        Does == Op::MBarrierWait ? Operand >= Object.Phase : Operand % 2 == Object.Phase % 2;
    return IsOpen && !tryPhase(Object) ? wait(T, Object) : acquire(T, Object);
  }
  if (!Object.Bytes.isSettled())
    tryPhase(Object);
  if (Does == Op::MBarrierExpect)
    Object.Bytes.expect(Operand);
  else
    arrive(T, Object);
}

void Syncs::leave(Thread &T) {
  Block &B = *T.In;
  // Keeps one thread for each way of leaving. Comparing with the last few finds most repeats.
  bool IsNew =
      Shape.isFavoured(T.Time.Self) ||
      none_of(ArrayRef(B.Departed).take_back(budget::RecentDepartures), [&](const Thread *Gone) {
        return Gone->Returned == T.Returned && Gone->ClusterArrivals == T.ClusterArrivals &&
               (!T.Returned || (Gone->At == T.At && Gone->Trips == T.Trips));
      });
  if (IsNew)
    B.Departed.push_back(&T);
  if (IsNew && AtGridSync)
    reportSkip(*AtGridSync, T);
  for (Thread *Lane : B.lanes(T, B.warpOf(T).Gathering))
    tryWarp(*Lane);
  tryWarpgroup(T);
  tryBlock(B);
  WideBarrier &Cluster = ClusterBarriers[Shape.clusterOf(T.Time.Self)];
  ++Cluster.Gone;
  // One that has arrived is not waited for until the next phase.
  if (T.ClusterArrivals <= Cluster.Phase)
    Cluster.Arrivals.addExit(T.Time);
  Cluster.GoneAfterArriving += T.ClusterArrivals > Cluster.Phase;
  tryWide(Cluster, Threads.clusterOf(T), Shape.clusterBlocks());
  ++GridBarrier.Gone;
  tryWide(GridBarrier, Threads.blocks(), Shape.blocks());
}

} // namespace gpurace::runtime
