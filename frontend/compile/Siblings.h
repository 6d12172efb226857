// Finds what a file only declares in the other files of its program.
#pragma once

#include "frontend/compile/Unseen.h"

namespace gpurace::frontend {

/// Links in device functions. One that no sibling defines, or that several do, stays without a
/// body. Drops from `Unseen` the kernels that a sibling defines, since they get their verdicts
/// there.
void linkSiblings(const CompileOptions &Options, CompiledFile &File,
                  std::vector<UnseenKernel> &Unseen);

} // namespace gpurace::frontend
