// The architectures that a build command compiles a file for, as nvcc or Clang would choose them.
#pragma once

#include "project/plan/Database.h"

namespace gpurace {

/// Sets `Check.Architectures`, and with it `Arch` and `ArchList`.
void chooseArchitectures(const BuildCommand &Build, CheckOptions &Check);

/// Orders `sm_90` before `sm_90a`, and that before `sm_100`.
bool isOlder(llvm::StringRef A, llvm::StringRef B);

} // namespace gpurace
