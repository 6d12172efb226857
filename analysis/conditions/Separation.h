// A proof takes buffers to be distinct. Where the host code may have linked two pointers in a way
// that was not followed, that becomes a condition.
#pragma once

#include "analysis/conditions/Preconditions.h"

namespace gpurace::analysis {

/// One for each possible link between two buffers that the kernel uses, and of which it writes one.
std::vector<Precondition> separations(Queries &Q, CandidateSink &Sink);

} // namespace gpurace::analysis
