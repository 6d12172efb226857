// Says what a proof has had to leave out.
#pragma once

#include "analysis/checks/Check.h"

namespace llvm {
class Function;
} // namespace llvm

namespace gpurace {

std::vector<std::string> describeUnchecked(const llvm::Function &Kernel,
                                           const analysis::Proof &Made);

} // namespace gpurace
