// `--fix`: writes checked repairs into the user's files.
#pragma once

#include "driver/Schedule.h"
#include "report/Sources.h"

namespace gpurace::driver {

/// `Results` and `Text` then describe the repaired files. `Silence` marks findings to leave alone.
llvm::Error fixFiles(llvm::ArrayRef<Input> Inputs, llvm::MutableArrayRef<report::File> Results,
                     report::Sources &Text, unsigned Attempts, const ScheduleOptions &Schedule,
                     llvm::function_ref<void()> Silence);

} // namespace gpurace::driver
