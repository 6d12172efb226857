// The only optimisations that a kernel gets. None adds, removes or merges an access that can race.
#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace gpurace::frontend {

/// Turns variables into values, folds, and removes dead pure code, until nothing more comes of it.
void simplify(llvm::Function &F);

/// Makes arithmetic on vectors, and choices between them, work on each element.
void scalarise(llvm::Function &F);

/// Removes the pure instructions that no effect and no branch needs.
void removeDeadCode(llvm::Function &F);

} // namespace gpurace::frontend
