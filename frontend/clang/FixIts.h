// Error recovery for code that nvcc accepts and Clang does not: finds the fix-its, and the changes
// of flags, with which another parse gets further.
#pragma once

#include "frontend/clang/Parse.h"
#include "frontend/clang/UserCode.h"

namespace gpurace::frontend {

struct ParseLog;

/// The edits go to `Files`, and never to the disk.
RetryReasons applyFixIts(const ParseLog &Log, const UserCode &Code, SourceFiles &Files);

} // namespace gpurace::frontend
