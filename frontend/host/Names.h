// Spells values of the host as the user's code does, from the names that Clang leaves in the IR.
#pragma once

#include "frontend/host/Code.h"
#include "frontend/host/terms/Terms.h"

namespace llvm {
class LoadInst;
} // namespace llvm

namespace gpurace::frontend::host {

constexpr llvm::StringRef Nameless = "a value of the host";

/// How a report names a symbol, such as `n`, `image->width`, `sizes[i % 6].rows` or `grid.x`.
std::string nameOf(Code &Program, const Origin &From);

/// An input that a call left in memory, as `scanf("%d", &n)` does, gets the name of the variable
/// from which the user's code first loads it.
void nameAfter(const llvm::LoadInst &Load, Term Loaded);

} // namespace gpurace::frontend::host
