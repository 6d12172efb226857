// Another block's shared memory exists only from that block's start to its exit.
#pragma once

#include "analysis/Candidate.h"
#include "analysis/Queries.h"

namespace gpurace::analysis {

/// Reports each access to it that no syncs of the cluster or the grid keep within that time.
void checkPeersAreRunning(Queries &Q, CandidateSink &Sink);

} // namespace gpurace::analysis
