// `--changed-since`: what differs from a Git revision, and the inputs that it can affect.
#pragma once

#include "driver/Plan.h"

namespace gpurace::driver {

/// Drops the inputs that no change since `Revision` can affect. Changes that are not committed
/// count, and so do files that Git does not track yet.
llvm::Error keepChanged(std::vector<Input> &Inputs, const std::string &Revision);

} // namespace gpurace::driver
