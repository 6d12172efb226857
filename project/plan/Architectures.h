// The architectures that a build command compiles a file for, as nvcc or Clang would choose them.
#pragma once

#include "project/plan/Database.h"

namespace gpurace {

/// Sets `Check.Architectures`, and with it `Arch` and `ArchList`.
void chooseArchitectures(const BuildCommand &Build, CheckOptions &Check);

/// Older first.
bool isOlder(llvm::StringRef A, llvm::StringRef B);

} // namespace gpurace
