// Conditions on the arrays of indices through which a race is made.
#pragma once

#include "analysis/Candidate.h"
#include "analysis/Queries.h"
#include "analysis/conditions/Precondition.h"

namespace gpurace::analysis {

/// For each array that the two addresses are loaded from, the condition that suits how the kernel
/// uses it. There is none where the kernel invites a repeated index, or the host shows one.
PreconditionSet indexConditions(Queries &Q, const Candidate &Race);

/// What a run's buffers must hold where two plain stores go where shared memory says. The arrays
/// that the indices came from are then out of sight, and no condition can name them.
std::optional<ir::Fill> contentsForScatter(const ir::Kernel &K, const Candidate &Race);

/// `plane >= stride * (row[i] + 1)` as `within(row, plane / stride)`. Missing for any other
/// formula.
std::optional<ir::ContentsFact> asRowCount(const ir::Kernel &K, ir::Expr Wide);

} // namespace gpurace::analysis
