// What the loads and stores of tensor cores touch.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace llvm {
class IRBuilderBase;
class Value;
} // namespace llvm

namespace gpurace::frontend {

/// Emits the footprint of a `wmma` load or store, given the words of its name as PTX or LLVM spells
/// it. `Stride` counts elements, and is null for a dense matrix. False for an unknown shape.
bool emitMatrixFootprint(llvm::IRBuilderBase &Builder, llvm::ArrayRef<llvm::StringRef> Words,
                         llvm::Value *Pointer, llvm::Value *Stride);

} // namespace gpurace::frontend
