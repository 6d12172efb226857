// Finds the unusual runs that a kernel's own code calls for.
#pragma once

#include "ir/Witness.h"

namespace llvm {
class Function;
} // namespace llvm

namespace gpurace::runtime {

/// The witness with data that is NaN or infinite, if the kernel tests for that.
std::vector<ir::Witness> withSpecialValues(const llvm::Function &Kernel, const ir::Witness &Inputs);

/// The witness with the block of either thread last, if the kernel uses an atomic's result, which
/// may be a ticket. Nothing where a run of `MaxBlocks` has no other blocks to put first.
std::vector<ir::Witness> withLastBlocks(const llvm::Function &Kernel, const ir::Witness &Inputs,
                                        unsigned MaxBlocks);

} // namespace gpurace::runtime
