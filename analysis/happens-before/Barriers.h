// The rule for syncs at which a whole group meets: of a block, of lanes, of a cluster or the grid.
//
// What a thread does before such a barrier happens before what any thread of the group does after
// that same instance. So the rule looks for an instance between two events, in the order of
// positions and loop counters. It takes it that no barrier diverges, which is sound because a
// kernel in which one may diverge is never verified.
#pragma once

#include "analysis/Groups.h"

namespace gpurace::analysis {

/// What is known of two threads, and what is needed of a barrier between them.
struct BarrierNeeds {
  /// The threads are in different blocks.
  bool AcrossBlocks = false;
  /// The barrier must also hold every other lane of their warps.
  bool WholeWarps = false;
};

class Barriers {
public:
  /// Only those barriers count that order all of `Spaces`.
  Barriers(Queries &Q, ir::SpaceSet Spaces);

  /// Whether a barrier lies between two events that happen, with both threads in its group.
  ir::Expr orders(const Event &Earlier, const Event &Later, BarrierNeeds Needs = {});
  /// For threads of one block: true when barriers lie between the steps in every iteration.
  bool alwaysOrder(const ir::Step &Earlier, const ir::Step &Later);
  /// The nearest barriers after or before an event, in its own thread.
  const Events &near(const Event &From, bool Forward, BarrierNeeds Needs = {});
  /// Where a thread enters a barrier. For a wait of the cluster, that is the arrival before it.
  Event entryOf(const Event &Barrier) const;

  /// Set when the lanes of a warp meet at different calls of `__syncwarp`, the n-th with the n-th.
  const std::optional<ExecutionCount> &warpSyncs() const { return WarpSyncs; }

private:
  ir::Expr meet(const Event &At, const Thread &Earlier, const Thread &Later) const;
  std::optional<ExecutionCount> countWarpSyncs();
  const ir::Sync *arrivalFor(const ir::Sync &Wait) const;
  ir::Expr throughFence(const Event &Earlier, const Event &Later) const;

  Queries &Q;
  const ir::Kernel &K;
  std::optional<ExecutionCount> WarpSyncs;
  /// By whether they must be wide.
  std::array<std::vector<const ir::Step *>, 2> Ordering;
  /// The waits of the cluster whose arrival is relaxed, and the fences that can stand in for it.
  std::vector<const ir::Step *> Relaxed, Fences;
  /// Some threads may have returned before these.
  llvm::DenseSet<const ir::Step *> MissedByExits;
  std::map<std::tuple<Event::Key, bool, bool>, Events> Near;
  /// For a step, the positions of the block barriers that are sure to come before and after it.
  llvm::DenseMap<const ir::Step *, std::pair<unsigned, unsigned>> Interval;
};

} // namespace gpurace::analysis
