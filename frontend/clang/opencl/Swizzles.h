// Clang reads a whole vector for `v[i].x`, and writes all of it back for `v[i].x = 0`.
#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace gpurace::frontend::opencl {

/// Makes those accesses touch only the components that the source names.
void narrowSwizzles(llvm::Function &Code);

} // namespace gpurace::frontend::opencl
