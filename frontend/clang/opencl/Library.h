// Gives a body to each function that Clang, or headers/opencl, only declares.
#pragma once

#include "frontend/clang/Compile.h"

namespace gpurace::frontend::opencl {

/// A built-in function that is not modelled makes its callers undecided.
void defineLibrary(llvm::Module &Module, const OpenClOptions &Options);

} // namespace gpurace::frontend::opencl
