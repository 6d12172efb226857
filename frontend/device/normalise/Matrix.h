// What the loads and stores of tensor cores touch.
#pragma once

#include "llvm/IR/IRBuilder.h"

namespace gpurace::frontend {

/// Emits the footprint of a `wmma` load or store, given the words of its name as PTX or LLVM spells
/// it. `Stride` counts elements, and is null for a dense matrix. False for an unknown shape.
bool emitMatrixFootprint(llvm::IRBuilderBase &Builder, llvm::ArrayRef<llvm::StringRef> Words,
                         llvm::Value *Pointer, llvm::Value *Stride);

/// Before a `wmma` load or store, emits what it touches. Does nothing for other calls.
/// False when the matrix has an unknown shape.
bool emitMatrixFootprint(llvm::CallInst &Call);

} // namespace gpurace::frontend
