// Changes to the syntax tree that carry into the module what only the tree knows: the `return`
// statements of a kernel, and the extent of adjacent bit-fields.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace gpurace::frontend {

struct ErrorRecovery;
struct UserCode;

/// `marker(&s, offset, size)` returns `&s`. The offset and size are those of the adjacent
/// bit-fields around the one that is accessed, which C++ counts as one memory location.
constexpr llvm::StringLiteral BitFieldMarker = "__gpurace_bit_field";

/// nvcc skips the constructor of a `__shared__` variable, where Clang refuses it. This macro of the
/// same length declares a static variable, which is made shared once Clang has accepted it.
constexpr llvm::StringLiteral UncheckedShared = "__gpusmem_";

void editTree(const UserCode &Code, const ErrorRecovery &Recovery);

} // namespace gpurace::frontend
