// Counts the phases of named barriers and mbarriers.
//
// When a barrier expects one arrival from each of its parties, and none arrives twice in a phase,
// a party's n-th arrival is in phase n. Each barrier is checked for that, by induction on time.
#pragma once

#include "analysis/happens-before/PhasedBarrier.h"

namespace gpurace::analysis {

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
  /// Only some lanes of a warp come to a named barrier.
  std::vector<Hang> SplitWarps;
  /// A party makes fewer arrivals than a thread waits for.
  std::vector<Hang> Shortages;
  /// For a barrier that failed the check: where a run is likely to hang.
  std::vector<Hang> Suspects;
};

PhaseCounts countPhases(Queries &Q, Barriers &Groups);

} // namespace gpurace::analysis
