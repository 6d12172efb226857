// The inputs on which a fault is one that the code's owner would fix, whether a value is a
// parameter or was not followed.
#pragma once

#include "analysis/Queries.h"

namespace gpurace::analysis {

/// That each axis has size 1, if the kernel never reads it and its size was not followed.
llvm::SmallVector<ir::Expr, 4> unreadAxes(const ir::Kernel &K);

/// That the sizes in a formula are at least `Least`, and that the sizes of the launch which host
/// code computes out of sight are ones that the kernel is written for.
ir::Expr ordinaryInputs(const Queries &Q, ir::Expr Formula, ir::Int Least);

} // namespace gpurace::analysis
