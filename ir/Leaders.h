// Finds the thread that a guard picks to act for others, as `threadIdx.x == 63` or `lane == 0` do.
// It is only a guess at whom to ask about: the caller must still show that the guard holds there.
#pragma once

#include "ir/Kernel.h"
#include "ir/Rewrite.h"

namespace gpurace::ir {

using Indices = std::array<Expr, 3>;

/// Rewrites a value to that of another thread of the same block.
Substitution inThread(const Geometry &Shape, const Indices &Thread);

struct Leaders {
  /// The same thread for the whole block. Thread 0 where the guard picks none.
  Indices OfBlock;
  /// In terms of the kernel's own thread: the one in its warp, tile or row.
  Indices Nearest;
};

Leaders leadersOf(const Geometry &Shape, Expr Guard);

/// The block that a guard picks, and the kernel's own along the axes that it leaves open.
Indices leadingBlock(const Geometry &Shape, Expr Guard);

} // namespace gpurace::ir
