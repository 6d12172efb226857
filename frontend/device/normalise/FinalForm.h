// The last steps, which give a kernel the shape that the vocabulary promises.
#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace gpurace::frontend {

/// Makes a kernel with an irreducible loop one `Op::Unsupported`. Says whether it had one.
bool replaceIrreducible(llvm::Function &Kernel);

/// Also removes from the kernel's module all that the kernel does not use.
void finishKernel(llvm::Function &Kernel);

} // namespace gpurace::frontend
