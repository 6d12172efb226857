// Whether two accesses are ordered, by any of the means that the memory model has.
#pragma once

#include "analysis/Collectives.h"
#include "analysis/Phases.h"
#include "analysis/Signals.h"
#include "ir/Settings.h"

namespace gpurace::analysis {

/// Where the second thread is.
enum class Relation { SameThread, SameBlock, OtherBlock };

class Order {
public:
  Order(Queries &Q, const ir::Settings &Rules);

  /// Checks the syncs themselves. It must come first.
  void checkSyncs(CandidateSink &Sink);
  Barriers &barriers() { return Groups; }
  Collectives &collectives() { return Lanes; }

  /// That nothing orders two accesses which happen, as far as barriers and copies go. Where one is
  /// a read, it is `A`.
  ir::Expr unordered(const Event &A, const Event &B, Relation Placed);
  /// What flags, counters and locks leave of a collision. They cost more and are seldom there.
  ir::Expr unsignalled(ir::Expr Collision, const Event &A, const Event &B);
  /// That barriers which failed their check would not order the two, if they were used as meant.
  ir::Expr unorderedAtBest(const Event &A, const Event &B) {
    return ~Counted.separateAtBest(A, B) & ~Counted.separateAtBest(B, A);
  }

private:
  llvm::SmallVector<Barriers::Relay, 2> ends(const Event &Access, const Event &Later);
  ir::Expr ordered(const Event &Earlier, const Event &Later, Relation Placed);
  ir::Expr signalled(ir::Expr Collision, const Event &A, const Event &B, unsigned Hops);
  ir::Expr inLockStep(const Event &A, const Event &B) const;

  Queries &Q;
  const ir::Kernel &K;
  ir::Settings Rules;
  Barriers Groups;
  Collectives Lanes;
  Phases Counted;
  Signals Cells;
  std::vector<const ir::Step *> Commits, Waits, CopyArrivals, VolatileReads;
  ExecutionCount Committed;
};

} // namespace gpurace::analysis
