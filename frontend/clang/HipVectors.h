// HIP's `int2{1}` gives each component that value, where CUDA's plain struct would add zeros.
#pragma once

#include "frontend/clang/UserCode.h"

namespace gpurace::frontend {

/// Gives such initialisers in the user's code HIP's meaning. One in a constant expression is an
/// error.
void broadcastScalars(const UserCode &Code);

} // namespace gpurace::frontend
