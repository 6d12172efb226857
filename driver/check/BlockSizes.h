// The block sizes that a kernel suggests, for when nothing settles one.
#pragma once

#include "ir/Kernel.h"

namespace llvm {
class Function;
} // namespace llvm

namespace gpurace::driver {

/// From its launch bounds, the shared arrays that its threads index and its template arguments.
/// The likeliest come first. `Lowered` is the kernel under an open block size.
std::vector<ir::Dim3> suggestedBlockSizes(const llvm::Function &Kernel, const ir::Kernel &Lowered,
                                          const ir::Launch &Launch);

} // namespace gpurace::driver
