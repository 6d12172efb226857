// Which lanes a mask names, also where it is built from the results of votes.
#pragma once

#include "analysis/Questions.h"

namespace gpurace::analysis {

/// Whether `Mask`, as it is at a moment, has the bit of another thread of that warp.
ir::Expr inMask(const Questions &Ask, ir::Expr Mask, const Moment &At, const Thread &Other);

} // namespace gpurace::analysis
