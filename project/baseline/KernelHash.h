// Tells whether a kernel's code has changed, for a kernel that no proof speaks for.
//
// It reads the code as Clang wrote it. The normalised kernel would not do: it has lost just the
// constructs that are not supported, and it changes with each release of gpurace.
#pragma once

#include <string>

namespace llvm {
class Function;
} // namespace llvm

namespace gpurace {

/// Covers the functions and variables that it reaches. Leaves out their names, places and order in
/// the file, and messages, which hold `__FILE__` and `__LINE__`.
std::string kernelHash(const llvm::Function &Kernel);

} // namespace gpurace
