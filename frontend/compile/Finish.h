// Completes what the embedded headers and the edits to the syntax tree began.
#pragma once

#include "frontend/compile/Compile.h"

namespace gpurace::frontend {

void finishModule(llvm::Module &Module, const std::vector<KernelInfo> &Kernels);

} // namespace gpurace::frontend
