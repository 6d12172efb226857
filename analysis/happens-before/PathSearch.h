// Looks for paths of happens-before from one event, backwards from where they are to end.
//
// A path alternates barriers and edges of other rules, and any of the barriers may be left out:
//
//     origin -> [barrier] -> edge -> [barrier] -> edge -> [barrier] -> destination
//
// Each edge that needs a search of its own for what precedes it costs a hop. That bounds the depth.
#pragma once

#include "analysis/happens-before/Relays.h"

namespace gpurace::analysis {

class PathSearch {
public:
  struct Means {
    Queries &Q;
    Barriers &Groups;
    Relays &Leaders;
    llvm::ArrayRef<OrderRule *> Rules;
    unsigned Hops = 0;
    /// What the order is to rule out, or null.
    ir::Expr Collision;
  };

  /// From an event that is over at once.
  PathSearch(const Means &With, const Event &Origin);
  PathSearch(const Means &With, const Event &Origin, llvm::ArrayRef<Completion> Over)
      : With(With), Origin(Origin), Over(Over) {}

  /// That the origin happens before an event, given that both happen.
  ir::Expr reaches(const Event &To) {
    return inProgramOrder(To, true) | byBarrier(To) | byRule(To);
  }
  /// The three ways for that. With `AnyThread`, it is not known to be the origin's own.
  ir::Expr inProgramOrder(const Event &To, bool AnyThread) const;
  ir::Expr byBarrier(const Event &To, BarrierNeeds Needs = {}) const;
  ir::Expr byRule(const Event &To, bool NeedsNoFence = false);

  /// The formula of an edge that searches on from its source. False when no hop is left.
  ir::Expr hop(llvm::function_ref<ir::Expr()> Edge);
  /// Call it for each source that is tried in a hop. False when the search must stop.
  bool spend();
  /// Whether anything but barriers can lead from the origin to an event.
  bool canChain() const;

  const Event &origin() const { return Origin; }
  ir::Expr collision() const { return With.Collision; }
  /// Where the origin is over, and where relays take that on through a barrier.
  llvm::ArrayRef<GuardedEvent> frontier();
  /// A search with the same means from another event.
  PathSearch from(const Event &Other) const { return {With, Other}; }

private:
  Means With;
  Event Origin;
  llvm::SmallVector<Completion, 2> Over;
  llvm::SmallVector<GuardedEvent, 4> Frontier;
  unsigned Spent = 0;
};

} // namespace gpurace::analysis
