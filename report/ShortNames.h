// Long template names, cut as a compiler's diagnostics cut them.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace gpurace::report {

/// A short name stays whole. A long one loses the scopes in its arguments, then the arguments of
/// those from the innermost out, and then the last of its own: `gemm<Tile<...>, 128, ...>`.
std::string shortName(llvm::StringRef Name);

} // namespace gpurace::report
