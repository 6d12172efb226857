// `--sweep` and `--where`: one job for each combination of macro or template values.
#pragma once

#include "driver/Job.h"

namespace gpurace::driver {

/// Just `Plain` when it sweeps nothing.
llvm::Expected<std::vector<Job>> sweepJobs(const Job &Plain);

} // namespace gpurace::driver
