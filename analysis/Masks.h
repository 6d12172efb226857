// Which lanes a mask names, also where it is built from the results of votes.
#pragma once

#include "analysis/Queries.h"

namespace gpurace::analysis {

/// Whether `Mask`, as it is at an event, has the bit of another thread of that warp.
ir::Expr inMask(const Queries &Q, ir::Expr Mask, const Event &At, const Thread &Other);

} // namespace gpurace::analysis
