// Keeps what the check of bounds needs of local variables, which SROA would otherwise drop.
#pragma once

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace gpurace::frontend {

void markBoundsChecked(llvm::Module &Target);

/// Gives the `alloca`s of a copy the variables that its original declares.
void nameVariables(const llvm::Function &Original, llvm::Function &Copy);

/// Moves each access at a constant offset outside its variable to a twin that SROA leaves alone.
void keepOverruns(llvm::Function &F);

} // namespace gpurace::frontend
