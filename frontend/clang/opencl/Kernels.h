// Gives the module of an OpenCL program the form that CUDA's has.
#pragma once

#include "frontend/clang/Compile.h"

namespace gpurace::frontend::opencl {

/// Clang puts a kernel's code in a function that other kernels can call. This moves it back.
void unwrapKernels(llvm::Module &Module);

/// Defines the built-in functions, makes a shared variable of each `local` parameter, and says what
/// each kernel may run on.
void complete(llvm::Module &Module, std::vector<KernelInfo> &Kernels, const OpenClOptions &Options);

} // namespace gpurace::frontend::opencl
