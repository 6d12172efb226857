// The group of threads that a sync waits for: a block, a cluster, the grid or some lanes.
#pragma once

#include "analysis/Queries.h"

namespace gpurace::analysis {

/// Its group spans several blocks.
bool isWide(const ir::Sync &S);
/// Its whole group must come to this very call.
bool isBarrier(const ir::Sync &S);

/// For a sync of lanes: the size of the warp or the warpgroup that holds its group.
unsigned lanesOf(const ir::Kernel &K, const ir::Sync &S);
/// Whether a sync waits for another thread.
ir::Expr inGroup(const Queries &Q, const Event &At, const Thread &Other);
/// One thread is at a sync, and another of its group is not, or names another group there.
ir::Expr mismatch(const Queries &Q, const Event &Here, const Event &There);

} // namespace gpurace::analysis
