// Tells a store that accumulates from one that replaces or scales. Only the first invites two
// threads to pick the same element.
#pragma once

#include "llvm/IR/Instructions.h"

namespace gpurace::frontend {

/// The loads that a store adds to, takes an extreme of, or is made after a test of.
llvm::SmallVector<const llvm::LoadInst *, 2> updatedLoads(const llvm::StoreInst &Store);

} // namespace gpurace::frontend
