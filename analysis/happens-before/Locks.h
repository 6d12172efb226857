// The rule for spin locks: `while (atomicCAS(lock, 0, 1) != 0) {} ... atomicExch(lock, 0);`.
//
// A cell is a lock when every write to it takes it, or frees it for the thread that took it. Two
// holders then come one after the other, and their fences order what they do. The rule also finds
// cells that are taken and never freed, and hands that to the queries (AtomicResults.h).
#pragma once

#include "analysis/happens-before/ReleaseAcquire.h"

namespace gpurace::analysis {

class Locks : public OrderRule {
public:
  Locks(Queries &Q, ReleaseAcquire &Atomics);

  bool applies() const override { return !FreeValues.empty(); }
  ir::Expr excludes(PathSearch &A, PathSearch &B) override;

private:
  void findClaims(const ir::Access &Exchange);
  /// The value at which a cell is free, if every write to it keeps to the rules of a lock.
  std::optional<ir::Int> lockOf(const ir::Access &Cell);
  ir::Expr notUnlocked(const Event &Taken, const Event &At, ir::Int Free);
  struct Hold {
    Event Taken;
    /// That the lock is held, with scopes that cover the thread which holds it before or after.
    std::function<ir::Expr(const Thread &)> Against;
  };
  /// The ways in which a lock may be held around a search's origin, which collides with `Other`.
  llvm::SmallVector<Hold, 2> holds(PathSearch &Inside, const Event &Other);
  ir::Expr heldFrom(const Event &Taken, PathSearch &Inside, const Thread &Against);

  Queries &Q;
  const ir::Kernel &K;
  ReleaseAcquire &Atomics;
  /// For each step that takes a lock.
  llvm::DenseMap<const ir::Step *, ir::Int> FreeValues;
  Accesses Unlocks;
};

} // namespace gpurace::analysis
