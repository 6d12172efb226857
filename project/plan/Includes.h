// Which files compiles read, from Clang's preprocessor, for many of them side by side.
#pragma once

#include "frontend/clang/Preprocess.h"
#include "project/plan/Options.h"

namespace gpurace {

/// For each compile, with real paths. Nothing where the preprocessor did not get through.
/// `Jobs` is 0 for one process on each core.
std::vector<std::optional<frontend::Reach>> reachOf(llvm::ArrayRef<const CheckOptions *> Compiles,
                                                    unsigned Jobs);

} // namespace gpurace
