// The edits that might remove a finding. None has been checked yet.
#pragma once

#include "repair/Assertions.h"

namespace gpurace {

/// The cheapest to run first. None changes what one thread alone would compute.
std::vector<Candidate> candidates(const report::Finding &F, Editor &Source);

} // namespace gpurace
