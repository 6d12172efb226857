// One way in which an event of one thread comes to happen before an event of another.
//
// A rule knows only its own edge. For what must come before that edge it asks the search, so it
// chains with every other rule. Each formula is a sufficient condition: a rule that cannot prove
// its premises returns false. A variable that only the formula has stands for any value, such as
// any third thread, so the formula may only be used negated, as in `collision && !ordered`.
#pragma once

#include "analysis/Event.h"

namespace gpurace::analysis {

class PathSearch;

/// An event by which an access is over.
struct Completion : GuardedEvent {
  /// False when only a rule carries the order on, and the thread's own later events do not.
  bool InProgramOrder = true;
};

/// Where a path is to end. The rule's edge must end in the thread of `At`, before that event.
struct Destination : GuardedEvent {
  /// `At` itself, or the event of another thread of the block that follows `At` through a barrier.
  Event Final;
  /// `Final` is an access that needs no acquire fence of its own, such as a volatile read.
  bool NeedsNoFence = false;
};

class OrderRule {
public:
  virtual ~OrderRule() = default;

  /// Whether the kernel has anything that this rule is about.
  virtual bool applies() const = 0;
  /// Whether it is cheap enough for every pair, and orders something with no hop to spend.
  virtual bool isCheap() const { return false; }

  /// For an asynchronous access: where it is over. `Later` hints at which of those matter.
  virtual void addCompletions(const Event & /*Access*/, const Event & /*Later*/,
                              llvm::SmallVectorImpl<Completion> & /*Into*/) {}
  /// That a path from the search's origin to `To` ends with an edge of this rule. May be null.
  virtual ir::Expr orders(PathSearch & /*From*/, const Destination & /*To*/) { return {}; }
  /// That the origins of two searches are ordered, one way or the other. May be null.
  virtual ir::Expr excludes(PathSearch & /*A*/, PathSearch & /*B*/) { return {}; }
};

} // namespace gpurace::analysis
