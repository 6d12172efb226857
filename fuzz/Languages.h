// Writes a generated kernel in HIP and in OpenCL C.
#pragma once

#include "fuzz/Program.h"

namespace gpurace::fuzz {

/// Whether all three languages have what it uses.
bool isPortable(const Program &P);

/// Whether it means the same there as in CUDA.
bool keepsMeaning(const Program &P, Spelling As);

/// What the kernels of a file need before them.
std::string preamble(Spelling As, llvm::StringRef Kernels);

/// `Kernel` is what `render` gave.
std::string translate(const Program &P, llvm::StringRef Kernel);

} // namespace gpurace::fuzz
