// `--sweep` and `--where`: one job for each combination of macro or template values.
#pragma once

#include "project/plan/Job.h"

namespace gpurace {

/// Just `Plain` when it sweeps nothing.
llvm::Expected<std::vector<Job>> sweepJobs(const Job &Plain);

} // namespace gpurace
