// Finds the instantiations of a template that came out as the same code.
#pragma once

#include "ir/Target.h"

#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace gpurace {

/// Equal for two normalised modules that differ only in their symbols and debug information.
/// Twins share a proof, so unlike `kernelHash` it covers each attribute and piece of metadata.
std::string codeKey(const llvm::Module &Normalised, const ir::Target &Machine);

} // namespace gpurace
