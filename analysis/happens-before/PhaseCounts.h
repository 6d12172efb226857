// Counts the phases of named barriers and mbarriers.
//
// When a barrier expects one arrival from each of its parties, and none arrives twice in a phase,
// a party's n-th arrival is in phase n. Each barrier is checked for that, by induction on time.
#pragma once

#include "analysis/Queries.h"

#include <list>

namespace gpurace::analysis {

/// One named barrier, or one mbarrier in shared memory.
struct PhasedBarrier {
  struct Use {
    const ir::Sync *At;
    /// That the step is about this barrier.
    ir::Expr When;
  };

  /// How many phases the event's thread has waited for. Null when that has no closed form.
  ir::Expr completed(const Event &At) const;

  /// Null for a named barrier.
  const ir::Object *In = nullptr;
  /// The id, or the offset.
  ir::Int Key = 0;
  llvm::SmallVector<Use, 2> Arrivals, Waits, Setups, Copies;
  ExecutionCount Arrived, Waited;
  /// One, where the first wait is for the phase before the first and returns at once.
  ir::Int Skipped = 0;
  /// Of the kernel's own thread: that it is a party, and that all its arrivals release.
  ir::Expr Party, Releases;
  /// The first thread of each wait.
  llvm::SmallVector<Thread, 2> Waiters;
  bool Acquires = true;
  /// It expects more arrivals than it has parties.
  bool Short = false;
};

struct PhaseCounts {
  /// One thread waits at `Here` for another, which is not at `Instead` to arrive.
  struct Hang {
    ir::Expr Collision;
    Event Here, Instead;
  };

  /// Those that passed the check, and those that failed it.
  std::list<PhasedBarrier> Counted, Doubted;
  /// Why each of the latter failed. It completes "the proof stopped at".
  std::set<std::pair<ir::SiteId, llvm::StringRef>> Obstacles;
  /// The counts hold unless one of these can happen, which the divergence check rules out.
  std::vector<Hang> Hangs;
};

PhaseCounts countPhases(Queries &Q);

} // namespace gpurace::analysis
