// Which files compiles read, from Clang's preprocessor, for many of them side by side.
#pragma once

#include "driver/Options.h"
#include "frontend/compile/Preprocess.h"

namespace gpurace::driver {

/// For each compile, with real paths. Nothing where the preprocessor did not get through.
/// `Jobs` is 0 for one process on each core.
std::vector<std::optional<frontend::Reach>> reachOf(llvm::ArrayRef<const CheckOptions *> Compiles,
                                                    unsigned Jobs);

} // namespace gpurace::driver
