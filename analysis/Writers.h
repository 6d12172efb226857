// Finds the thread and the iteration in which a write covers a given byte of shared memory. All of
// it is guesswork, but the formula that comes back holds only where the guess is right.
#pragma once

#include "analysis/Queries.h"

namespace gpurace::analysis {

/// A write that happens and covers the byte, where `When` holds.
using Writer = GuardedEvent;

/// Solves the write's offset for its thread and its counters. `Byte` is in the reader's terms.
llvm::SmallVector<Writer, 4> solveForWriter(Queries &Q, const ir::Access &Write,
                                            const Event &Reader, ir::Expr Byte);

/// Tries every thread and inner iteration, which serves for any permutation. The event then stands
/// for all of them, and only its place in the program means anything.
llvm::SmallVector<Writer, 4> listWriters(Queries &Q, const ir::Access &Write, const Event &Reader,
                                         ir::Expr Byte);

} // namespace gpurace::analysis
