// Checks the invariants of a kernel that the analysis relies on. A broken one could hide a race:
// a counter outside its loop, say, would have the same value in both threads.
#pragma once

#include "ir/Kernel.h"

#include "llvm/Support/Error.h"

namespace gpurace::ir {

/// How the message of a broken invariant starts.
constexpr llvm::StringLiteral InternalError = "an internal error";

/// The error names the first broken invariant.
llvm::Error verify(const Kernel &K);

} // namespace gpurace::ir
