// Guesses, from the shape of an address, what its strides must be at least. A guess only counts
// once the race has been refuted under it.
#pragma once

#include "ir/Kernel.h"

namespace gpurace::analysis {

/// That each stride is at least the extent of those inside it.
using StrideChain = llvm::SmallVector<ir::Expr, 4>;

/// One chain for each likely order of the open strides. `Sizes` are taken to be positive.
llvm::SmallVector<StrideChain, 2> guessStrides(const ir::Kernel &K, const ir::Access &Of,
                                               llvm::ArrayRef<ir::Expr> Sizes);

/// As if no unsigned number were negative as a signed one, and no dividend either.
ir::Expr unwrapped(ir::Expr Value);

} // namespace gpurace::analysis
