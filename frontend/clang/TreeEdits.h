// Changes to the syntax tree that carry into the module what only the tree knows: the `return`
// statements of a kernel, and the extent of adjacent bit-fields.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace gpurace::frontend {

struct Damage;
struct UserCode;

/// Returns its first operand, a struct whose bit-field is accessed. The others are the offset and
/// the size of that field's memory location.
constexpr llvm::StringLiteral BitFieldMarker = "__gpurace_bit_field";

/// nvcc skips the constructor of a `__shared__` variable, where Clang refuses it. This macro of the
/// same length declares a static variable, which is made shared once Clang has accepted it.
constexpr llvm::StringLiteral UncheckedShared = "__gpusmem_";

void editTree(const UserCode &Code, const Damage &Broken);

} // namespace gpurace::frontend
