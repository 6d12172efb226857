// The tables of intrinsics and library functions.
#pragma once

#include "frontend/device/vocabulary/Vocabulary.h"

namespace llvm {
class Function;
} // namespace llvm

namespace gpurace::frontend {

/// The PTX that a function stands for, given its name as the source has it. `$0` onwards are its
/// results, then its parameters.
std::optional<std::string> ptxFor(llvm::StringRef Name);

/// Whether a bodiless function is known to do nothing but give a value.
std::optional<vocabulary::ValueCall> listedValueCall(const llvm::Function &Callee,
                                                     bool TakesPointer);

/// Before a `wmma` load or store, emits what it touches. Does nothing for other calls.
/// False when the matrix has an unknown shape.
bool emitMatrixFootprint(llvm::CallInst &Call);

} // namespace gpurace::frontend
