// LLVM numbers a name that a function has already, so a second variable `v` becomes `v16`.
#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace gpurace::frontend {

/// Renames such a variable or field to `v#16`, and leaves a `dim1` of the user's alone. It needs
/// all the names that Clang gave, so no pass may have run.
void markNumberedNames(llvm::Function &Body);

} // namespace gpurace::frontend
