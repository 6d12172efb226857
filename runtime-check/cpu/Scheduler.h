// Decides which thread runs next, and keeps why the run ends.
//
// A thread runs until it waits or its time slice ends. The witness's threads go first, then the
// lanes that they wait for, then the rest of their blocks. Another cluster starts when those are
// done, or keep polling memory.
#pragma once

#include "runtime-check/cpu/Faults.h"

#include "llvm/ADT/Twine.h"

namespace gpurace::runtime {

class Scheduler {
public:
  Scheduler(const Grid &Shape, Program &Code, Faults &Watched, unsigned LockStep, bool FirstIsSlow);

  /// Null when no thread of the started blocks is ready.
  Thread *next();
  /// False when all have started.
  bool startCluster();
  /// Call it when `T` has stopped running.
  void settle(Thread &T);

  /// Backward jumps and polls of memory use up a thread's time slice. True when it is over.
  bool jumps(Thread &T) {
    constexpr uint32_t Slice = 1 << 8, FavouredSlice = 1 << 16;
    ++T.Jumps;
    return T.Jumps >= Slice &&
           (T.Jumps >= FavouredSlice || !(T.IsNeeded || Shape.isFavoured(T.Time.Self))) && yield(T);
  }
  bool polls(Thread &T);

  void suspend(Thread &T, Thread::State Why);
  void wake(Thread &T);
  /// From now on these lanes run before the rest of their block.
  void hurry(const ThreadList &Lanes);
  void retire(Thread &T);
  /// The interpreter cannot tell what `T` does next.
  void strand(Thread &T, const llvm::Twine &Why);
  /// What `T` does next is not legal, so the inputs are not, unless a race has misled it.
  void reject(Thread &T, const llvm::Twine &Why);
  /// Records why the run ends, in place of any earlier reason.
  void end(RunResult::End How, const llvm::Twine &Why);
  /// Whether the value may decide what `T` does. If not, `T` stops.
  bool trusts(Thread &T, Datum Value) { return !Value.Doubts || weigh(T, Value.Doubts); }

  /// Leaves in `Group` those that are furthest behind in the program, and returns the others.
  ThreadList keepEarliest(ThreadList &Group) const;

  std::deque<Block> &blocks() { return Blocks; }
  /// The blocks in the cluster of `T`.
  auto clusterOf(const Thread &T) {
    auto First = Blocks.begin() + Shape.clusterOf(T.Time.Self) * Shape.clusterBlocks();
    return llvm::make_range(First, First + Shape.clusterBlocks());
  }

  /// `Seen` stays empty here: the log has it.
  RunResult Outcome;
  /// As in `ir::Witness`.
  const bool FirstIsSlow;
  Faults &Watched;

private:
  bool yield(Thread &T);
  bool weigh(Thread &T, uint32_t Doubts);
  unsigned *runningBeside(const Thread &T) const {
    return LockStep ? &T.In->Running[T.index() / LockStep] : nullptr;
  }

  const Grid &Shape;
  Program &Code;
  unsigned LockStep;
  std::deque<Block> Blocks;
  std::array<Thread *, 2> Urgent{};
  std::deque<Thread *> Ready;
  Thread *Slow = nullptr;
  /// Of exited threads. A thread sets each register before it reads it.
  std::vector<std::vector<Datum>> SpareRegisters;
};

} // namespace gpurace::runtime
