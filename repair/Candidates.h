// The edits that might remove a finding. None has been checked yet.
#pragma once

#include "ir/Target.h"
#include "repair/Assertions.h"

namespace gpurace {

/// The cheapest to run first. None changes what one thread alone would compute.
/// There are some only for a race and for a barrier that diverges.
std::vector<Candidate> candidates(const report::Finding &F, Editor &Source,
                                  const ir::Target &Machine);

} // namespace gpurace
