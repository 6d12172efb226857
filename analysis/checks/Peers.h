// Another block's shared memory exists only from that block's start to its exit.
#pragma once

#include "analysis/checks/Check.h"

namespace gpurace::analysis {

/// Reports each access to it that no syncs of the cluster or the grid keep within that time.
void checkPeersAreRunning(const CheckContext &In);

} // namespace gpurace::analysis
