// Looks in a parsed file for what nvcc would have accepted, so that another run can avoid it.
#pragma once

#include "frontend/clang/Parse.h"
#include "frontend/clang/UserCode.h"

namespace gpurace::frontend {

struct ParseLog;

/// Edits the user's text in `Files`, where that is the remedy.
Remedies findRemedies(const ParseLog &Log, const UserCode &Code, SourceFiles &Files);

} // namespace gpurace::frontend
