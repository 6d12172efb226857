// Says what explains a race, so that a report can show the races of one cause together.
#pragma once

#include "analysis/Candidate.h"

namespace llvm {
class Function;
} // namespace llvm

namespace gpurace {

/// Sets the cause and the memory space of `Made`, which has its sites and its witness already.
void addCause(const llvm::Function &Kernel, const ir::Kernel &Lowered,
              const analysis::Candidate &Found, ir::Finding &Made);

} // namespace gpurace
