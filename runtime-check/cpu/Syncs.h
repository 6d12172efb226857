// Barriers of every kind and the collectives of a warp: when they complete, what they order, and
// when they diverge.
#pragma once

#include "runtime-check/cpu/Scheduler.h"

namespace gpurace::runtime {

class Syncs {
public:
  Syncs(const Grid &Shape, Flow &Order, Scheduler &Threads, Log &Seen, ir::SpaceSet Judged)
      : Judged(Judged), Shape(Shape), Order(Order), Threads(Threads), Seen(Seen) {}

  /// Each of these performs the operation `T.At`.
  void blockBarrier(Thread &T);
  void warpCollective(Thread &T);
  void matrixSync(Thread &T);
  void warpgroupSync(Thread &T);
  void clusterBarrier(Thread &T);
  void gridSync(Thread &T);
  void mbarrier(Thread &T, MBarrier &Object);
  /// Call it when a copy has been sent to an mbarrier.
  void notify(MBarrier &Object);

  /// Call it once `T` has exited, since no barrier waits for it any more.
  void leave(Thread &T);
  /// Call it when no thread is ready. Reports the barriers that can never complete, and says
  /// whether it woke a thread.
  bool resolveStall();

private:
  /// A barrier of all the threads of a cluster or a grid.
  struct WideBarrier : Rendezvous {
    /// Exited threads, and how many of them arrived in this phase first.
    uint32_t Gone = 0, GoneAfterArriving = 0;
  };

  void wait(Thread &T, Rendezvous &At);
  void completePhase(Rendezvous &At);
  void tryBlock(Block &B);
  void tryWide(WideBarrier &At, const llvm::iterator_range<std::deque<Block>::iterator> &Members,
               unsigned Blocks);
  void arriveAtNamed(llvm::ArrayRef<Thread *> Lanes);
  bool releaseAbandoned(Block &B);
  bool tryPhase(MBarrier &Object);
  void arrive(Thread &T, MBarrier &Object);
  void tryWarpgroup(const Thread &Member);

  /// Whether two lanes that wait for lanes of their warp wait for the same thing.
  bool gatherTogether(const Thread &A, const Thread &B) const;
  void gather(Thread &T, LaneMask Lanes);
  void tryWarp(Thread &T);
  void completeWarp(const ThreadList &Lanes);
  bool releaseNonUniform(Block &B);
  bool forceCollectives(Block &B);
  void reportAbsentLanes(Thread &Waiter);
  void reportHang(Thread &Waiter);
  void reportStall(llvm::ArrayRef<Block *> Stalled);
  void reportDeadlock(const Thread &Waiter, const Thread &Other, const MBarrier *At,
                      std::string Note);

  /// The thread of a group that a report names.
  Thread &speakerOf(llvm::ArrayRef<Thread *> Group) const;
  /// Whether `Gone` left by a `return` before the barrier, which is only a warning.
  bool leftInTime(const Thread &Waiter, const Thread &Gone);
  void reportSkip(const Thread &Waiter, const Thread &Other);

  /// Whether the sync that a thread is at orders the memory in which races are sought.
  bool orders(const Thread &T) const { return vocabulary::ordersOf(*T.At->Source) & Judged; }

  ir::SpaceSet Judged;
  const Grid &Shape;
  Flow &Order;
  Scheduler &Threads;
  Log &Seen;
  std::map<unsigned, WideBarrier> ClusterBarriers;
  WideBarrier GridBarrier;
  /// Where a run holds only a part of the grid: the first thread that came to a grid sync.
  const Thread *AtGridSync = nullptr;
};

} // namespace gpurace::runtime
