// The tables of intrinsics and library functions.
#pragma once

#include "frontend/device/vocabulary/Vocabulary.h"

#include "llvm/IR/Function.h"

namespace gpurace::frontend {

/// The PTX that a function stands for, given its name as the source has it. `$0` onwards are its
/// results, then its parameters.
std::optional<std::string> ptxFor(llvm::StringRef Name);

/// Whether a bodiless function is known to do nothing but give a value.
std::optional<vocabulary::ValueCall> listedValueCall(const llvm::Function &Callee,
                                                     bool TakesPointer);

} // namespace gpurace::frontend
