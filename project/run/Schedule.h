// Runs jobs side by side, each in a process of its own.
#pragma once

#include "project/plan/Plan.h"
#include "report/Report.h"

namespace gpurace {

struct ScheduleOptions {
  unsigned Jobs = 1;
  /// Called with the number of jobs that are done, and of all.
  std::function<void(size_t, size_t)> Progress;
};

/// One result for each input, in order. Paths are still as `checkFile` gives them.
std::vector<report::File> checkInputs(llvm::ArrayRef<Input> Inputs, const ScheduleOptions &Options);

} // namespace gpurace
