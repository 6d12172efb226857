// Kernels that the user's code starts and whose code is not in the module. Each is named at the
// line that starts it, so that none is left out in silence.
#pragma once

#include "frontend/clang/UserCode.h"

namespace gpurace::frontend {

struct ErrorRecovery;
struct ParseLog;

struct UnseenKernel {
  std::string Name;
  ir::Location Where;
  /// Why it cannot be checked. Empty for a library's kernel that runs none of the user's code.
  std::string Obstacle;
  /// Set for one that is only declared, which another file may define.
  std::string Symbol;
};

/// Launches of a kernel that has no definition, and the launches and uses of functors that an error
/// took out of the tree.
std::vector<UnseenKernel> missingKernels(const UserCode &Code, const ParseLog &Log,
                                         const ErrorRecovery &Recovery);

/// The calls by which a library starts kernels of its own.
std::vector<UnseenKernel> libraryKernels(const UserCode &Code);

} // namespace gpurace::frontend
