// Runs a finding's witness once more, to record what a report draws.
#pragma once

#include "ir/Settings.h"
#include "report/Report.h"

namespace llvm {
class Function;
} // namespace llvm

namespace gpurace {

/// Empty when the run does not come to the finding.
report::Picture pictureOf(const ir::Finding &F, const llvm::Function &Kernel,
                          const ir::Settings &Rules);

} // namespace gpurace
