// The happens-before relation of the memory model, composed from one rule for each way to sync.
#pragma once

#include "analysis/happens-before/PathSearch.h"
#include "analysis/happens-before/Phases.h"
#include "analysis/happens-before/ReleaseAcquire.h"

namespace gpurace::analysis {

/// Where the second of two threads is.
enum class Relation { SameThread, SameBlock, OtherBlock };

class HappensBefore {
public:
  /// Proves what the rules rest on, and adds the facts on atomics' results to `Q`. With `LockStep`,
  /// warps of that many lanes run in lock-step.
  HappensBefore(Queries &Q, unsigned LockStep, ir::SpaceSet Spaces = ir::AllSpaces);

  /// The relation for accesses to this memory, in which the syncs count too that order no other.
  HappensBefore &within(ir::SpaceSet Spaces);

  Barriers &barriers() { return Groups; }
  const Phases &phases() const { return *Counted; }

  /// That two accesses which happen are unordered, as far as program order, barriers and phases
  /// go. Where one is a read, it is `A`.
  ir::Expr unordered(const Event &A, const Event &B, Relation Placed);
  /// What locks and longer paths leave of a collision between two threads. They cost more, so ask
  /// only about a collision that `unordered` leaves.
  ir::Expr narrow(ir::Expr Collision, const Event &A, const Event &B);

  /// That one access happens before another in the same block, by a short path.
  ir::Expr precedes(const Event &Earlier, const Event &Later);
  /// That a thread has passed a wait before another event, whether or not memory is ordered.
  ir::Expr hasPassed(const Event &Wait, const Event &Later, unsigned Hops);
  /// That some thread in the block with this rank waits for a phase which follows the access.
  ir::Expr isAwaited(const Event &Access, ir::Expr Rank);

private:
  PathSearch from(const Event &Access, const Event &Later, unsigned Hops, ir::Expr Collision = {});
  ir::Expr directly(const Event &Earlier, const Event &Later, Relation Placed);
  ir::Expr chained(const Event &Earlier, const Event &Later, unsigned Hops, ir::Expr Collision);
  llvm::SmallVector<Completion, 2> completionsOf(const Event &Access, const Event &Later);
  ir::Expr across(const Event &Earlier, const Event &Later, unsigned Hops, ir::Expr Collision,
                  llvm::function_ref<ir::Expr(PathSearch &, const Event &)> Reaches);
  /// Those that cover the memory of an access, for the thread of `Beside`.
  std::vector<const ir::Step *> proxyFences(const Event &Access, const Event &Beside) const;
  ir::Expr inLockStep(const Event &A, const Event &B) const;

  Queries &Q;
  const ir::Kernel &K;
  unsigned LockStep;
  Barriers Groups;
  Relays Leaders;
  ReleaseAcquire Atomics;
  std::vector<std::unique_ptr<OrderRule>> Rules;
  /// Those that apply to this kernel.
  std::vector<OrderRule *> Active;
  const Phases *Counted = nullptr;
  const bool DiffersBySpace = K.ordersInPart();
  std::map<ir::SpaceSet, std::unique_ptr<HappensBefore>> BySpace;
  std::vector<const ir::Step *> VolatileReads, Pending;
  const ir::Step End{.Position = ~0U, .Guard = Q.C.truth(true)};
};

} // namespace gpurace::analysis
