// Completes what the embedded headers and the edits to the syntax tree began.
#pragma once

#include "frontend/clang/Compile.h"

namespace gpurace::frontend {

void finishModule(llvm::Module &Module, const std::vector<KernelInfo> &Kernels);

/// Gives a kernel for which no code is generated a body that no check can pass.
void addStub(llvm::Module &Module, const KernelInfo &Kernel);

} // namespace gpurace::frontend
