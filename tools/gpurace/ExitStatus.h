// What a run's results mean to the shell.
#pragma once

#include "project/plan/Plan.h"
#include "report/Report.h"

namespace gpurace {

enum ExitStatus { ExitPassed = 0, ExitDefect = 1, ExitBadInput = 2, ExitUndecided = 3 };

/// 1 beats 2 beats 3 beats 0.
ExitStatus worse(ExitStatus A, ExitStatus B);

ExitStatus exitStatus(const report::Report &Run, FailOn Threshold);

/// `--check-header`: adds an error to each file whose verdict is not the one that line 1 expects.
ExitStatus checkHeaders(llvm::ArrayRef<Input> Inputs, report::Report &Run);

} // namespace gpurace
