// What statements on arrays and layouts mean for a formula, or for two accesses.
#pragma once

#include "analysis/Queries.h"

namespace gpurace::analysis {

/// The loads of an array in a formula. Without a size, those of any field of its elements.
llvm::SmallVector<ir::Expr, 4> elementsIn(const ir::Kernel &K, const ir::IndexArray &Array,
                                          ir::Expr Formula, bool AnySize = false);

/// The fact for each two of the array's elements that a formula reads. True for a fact of pairs.
ir::Expr contentsIn(const ir::Kernel &K, const ir::ContentsFact &Stated, ir::Expr Formula);

/// What a fact says of two accesses, given that both happen and that they share a byte.
ir::Expr ofPair(const ir::Kernel &K, const ir::ContentsFact &Stated, const Event &A,
                const Event &B);
/// With `Q`, it proves apart that each index is in range, which keeps the race's own query small.
ir::Expr ofPair(const ir::LayoutFact &Stated, const Event &A, const Event &B, Queries *Q = nullptr);
/// The same for all that the kernel states.
ir::Expr statedOfPair(Queries &Q, const Event &A, const Event &B);

/// What an offset is based on: the elements that one thread has loaded for its block stand in the
/// place of the shared variable that passes them on.
ir::Expr asLoaded(const ir::Kernel &K, ir::Expr Offset);

/// The one element of an array that an offset rises with, as `start[i]` in `4 * (start[i] + j)`.
ir::Expr startIn(const ir::Kernel &K, const ir::IndexArray &Array, ir::Expr Offset);

} // namespace gpurace::analysis
