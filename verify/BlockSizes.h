// The block sizes that a kernel suggests, for when nothing settles one.
#pragma once

#include "analysis/Prover.h"

namespace llvm {
class Function;
} // namespace llvm

namespace gpurace {

/// From CUB's types, its launch bounds, the shared arrays that its threads index and its template
/// arguments. The likeliest come first. `Lowered` is the kernel under an open block size.
std::vector<ir::Dim3> suggestedBlockSizes(const llvm::Function &Kernel, const ir::Kernel &Lowered,
                                          const ir::Launch &Launch);

/// What the host computes from its own block size then follows that one.
ir::Launch withBlockSize(ir::Launch Launch, const ir::Dim3 &Size);

/// Whether threads of the proof's block size use most of the shared array that a site accesses. If
/// they do not, the size only hides a race there.
bool suitsArray(analysis::Prover &Proof, ir::SiteId Site);

} // namespace gpurace
