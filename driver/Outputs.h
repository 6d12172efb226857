// Keeps what a run writes away from the user's own files.
#pragma once

#include "driver/Plan.h"

namespace gpurace::driver {

llvm::Error refuseOverwriting(const Options &Asked, llvm::ArrayRef<Input> Inputs);

} // namespace gpurace::driver
