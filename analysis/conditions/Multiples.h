// Conditions that a size is a multiple or a power of two.
#pragma once

#include "analysis/Candidate.h"
#include "analysis/Queries.h"
#include "analysis/conditions/Precondition.h"

namespace gpurace::analysis {

/// The smallest unit first. They leave out the sizes whose remainder the code provides for, by
/// rounding them up or by a guard.
llvm::SmallVector<PreconditionSet, 2> multiples(const Queries &Q, const Candidate &Race);

} // namespace gpurace::analysis
