// Finds the instantiations of a template that came out as the same code.
#pragma once

#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace gpurace {

/// Equal for two normalised modules that differ only in their symbols and debug information.
std::string codeKey(const llvm::Module &Normalised);

} // namespace gpurace
