// The threads that signal or wait on behalf of others, with a barrier in between:
//
//     data[t] = ...;  __syncthreads();  if (t == 63) release(flag);
//     if (t == 63) acquire(flag);  __syncthreads();  ... = data[t];
//
// Which threads to try is guessed from the guards of releases and acquires. Each comes with the
// condition that it exists and meets the other thread at the barrier, so a wrong guess is harmless.
#pragma once

#include "analysis/happens-before/Barriers.h"
#include "analysis/happens-before/OrderRule.h"
#include "ir/Leaders.h"

namespace gpurace::analysis {

class Relays {
public:
  Relays(Queries &Q, Barriers &Groups);

  /// An event, and relays at the barriers after it.
  llvm::SmallVector<GuardedEvent, 4> after(const Event &From);
  /// An event, and relays at the barriers before it.
  llvm::SmallVector<Destination, 4> before(const Event &To, bool NeedsNoFence);
  /// The threads of a thread's block that may have acquired something.
  llvm::SmallVector<Thread, 4> acquirers(const Thread &Beside) const;
  /// The threads that are likeliest to make a step, as seen from a thread.
  llvm::SmallVector<Thread, 2> makers(const ir::Step &Of, const Thread &Beside);

private:
  struct Leader {
    ir::Leaders InBlock;
    ir::Indices Block;
  };
  const Leader &leaderOf(const ir::Step &Of);
  void forEachRelay(const Event &Near, bool Forward,
                    llvm::function_ref<void(const GuardedEvent &)> Visit);

  Queries &Q;
  Barriers &Groups;
  std::map<const ir::Node *, Leader> ByGuard;
  llvm::SmallVector<Leader, 2> Releasers, Acquirers;
};

} // namespace gpurace::analysis
