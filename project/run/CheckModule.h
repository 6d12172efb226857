// Takes the kernels of one compiled file to their verdicts, each launch in a worker process.
#pragma once

#include "project/plan/Options.h"
#include "report/Report.h"

namespace gpurace {

/// The result lists them in the order given, whatever `Jobs` is.
report::File checkModule(const llvm::Module &Module,
                         llvm::ArrayRef<const frontend::KernelInfo *> Kernels,
                         const CheckOptions &Options, unsigned Jobs);

} // namespace gpurace
