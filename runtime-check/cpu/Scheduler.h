// Decides which thread runs next, and keeps why the run ends.
//
// A thread runs until it waits or has had its turn. The witness's threads go first, then the rest
// of their blocks. Another cluster starts when those are done, or seem to wait for it.
#pragma once

#include "runtime-check/cpu/Threads.h"

#include "llvm/ADT/Twine.h"

namespace gpurace::runtime {

class Scheduler {
public:
  Scheduler(const Grid &Shape, Program &Code, unsigned LockStep);

  /// Null when no thread of the started blocks is ready.
  Thread *next();
  /// False when all have started.
  bool startCluster();
  /// Call it when `T` has stopped running.
  void settle(Thread &T);

  /// Backward jumps and polls of memory use up a thread's time slice. True when it is over.
  bool jumps(Thread &T) {
    constexpr uint32_t Turn = 1 << 8, FavouredTurn = 1 << 16;
    ++T.Jumps;
    return T.Jumps >= Turn && (T.Jumps >= FavouredTurn || !Shape.isFavoured(T.Time.Self)) &&
           yield(T);
  }
  bool polls(Thread &T);

  void suspend(Thread &T, Thread::State Why);
  void wake(Thread &T);
  void retire(Thread &T);
  /// The interpreter cannot tell what `T` does next.
  void strand(Thread &T, const Bytecode &At, const llvm::Twine &Why);
  /// What `T` does next is not legal.
  void reject(Thread &T, const Bytecode &At, const llvm::Twine &Why);
  /// Whether the value may decide what `T` does. If not, `T` stops.
  bool trusts(Thread &T, const Bytecode &At, Datum Value) {
    return !Value.Doubts || weigh(T, At, Value.Doubts);
  }

  /// Leaves in `Group` those that are furthest behind in the program, and returns the others.
  ThreadList keepEarliest(ThreadList &Group) const;

  std::deque<Block> &blocks() { return Blocks; }
  /// The blocks in the cluster of `T`.
  auto clusterOf(const Thread &T) {
    auto First = Blocks.begin() + Shape.clusterOf(T.Time.Self) * Shape.clusterBlocks();
    return llvm::make_range(First, First + Shape.clusterBlocks());
  }

  /// Has all but the observations.
  RunResult Outcome;

private:
  bool yield(Thread &T);
  bool weigh(Thread &T, const Bytecode &At, uint32_t Doubts);
  unsigned *runningBeside(const Thread &T) const {
    return LockStep ? &T.In->Running[T.index() / LockStep] : nullptr;
  }

  const Grid &Shape;
  Program &Code;
  unsigned LockStep;
  std::deque<Block> Blocks;
  std::array<Thread *, 2> Urgent{};
  std::deque<Thread *> Ready;
  /// Of exited threads. A thread sets each register before it reads it.
  std::vector<std::vector<Datum>> SpareRegisters;
};

} // namespace gpurace::runtime
