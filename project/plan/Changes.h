// `--changed-since`: what differs from a Git revision, and the inputs that it can affect.
#pragma once

#include "project/plan/Plan.h"

namespace gpurace {

/// Drops the inputs that no change since `Revision` can affect. Changes that are not committed
/// count, and so do files that Git does not track yet. `Jobs` is 0 for one process on each core.
llvm::Error keepChanged(std::vector<Input> &Inputs, const std::string &Revision, unsigned Jobs);

} // namespace gpurace
