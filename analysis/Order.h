// Whether two accesses are ordered, by any of the means that the memory model has.
#pragma once

#include "analysis/Phases.h"
#include "analysis/Signals.h"
#include "ir/Settings.h"

namespace gpurace::analysis {

/// Where the second thread is.
enum class Relation { SameThread, SameBlock, OtherBlock };

class Order {
public:
  Order(Questions &Ask, const ir::Settings &Rules);

  /// Checks the syncs themselves. It must come first.
  void checkSyncs(Listener &Told);
  Barriers &barriers() { return Groups; }

  /// That nothing orders two accesses which happen, as far as barriers and copies go.
  ir::Expr unordered(const Moment &A, const Moment &B, Relation Placed);
  /// The same for flags, counters and locks, which cost more and are seldom there.
  ir::Expr unsignalled(const Moment &A, const Moment &B);

private:
  llvm::SmallVector<Barriers::Relay, 2> ends(const Moment &Access, const Moment &Later);
  ir::Expr ordered(const Moment &Earlier, const Moment &Later, Relation Placed);
  ir::Expr inLockStep(const Moment &A, const Moment &B) const;

  Questions &Ask;
  const ir::Kernel &K;
  ir::Settings Rules;
  Barriers Groups;
  Phases Counted;
  Signals Cells;
  std::vector<const ir::Step *> Commits, Waits, CopyArrivals, VolatileReads;
  Tally Committed;
};

} // namespace gpurace::analysis
