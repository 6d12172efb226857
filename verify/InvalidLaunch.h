// No kernel runs under a launch that fails, so its finding rests on the host's values alone.
#pragma once

#include "analysis/Candidate.h"
#include "solver/Solver.h"

namespace gpurace {

/// Adds the least inputs on which the launch fails. False if none were found.
bool addFailingInputs(solver::Solver &Solver, const analysis::Candidate &Found, ir::Finding &Made);

} // namespace gpurace
