// Reads from host code how each kernel is launched. docs/launches.md has the rules.
#pragma once

#include "frontend/clang/UserCode.h"

#include "llvm/ADT/StringMap.h"

namespace gpurace::frontend {

struct ErrorRecovery;

/// `Kernels` are those of `Code`, and `Symbols` those of its device variables in the module.
void readLaunches(const UserCode &Code, const ErrorRecovery &Recovery,
                  const llvm::StringMap<std::string> &Symbols, std::vector<KernelInfo> &Kernels);

} // namespace gpurace::frontend
