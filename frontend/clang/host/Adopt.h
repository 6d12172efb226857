// Gives the kernels of the device's module the launches that the host's code shows.
#pragma once

#include "frontend/clang/Parse.h"
#include "frontend/clang/host/HostProgram.h"

namespace gpurace::frontend {

/// Whether the host starts a kernel with code of the user's that the device's parse has not seen.
bool lacksKernels(const ParseResult &Device, const HostView &Host);

/// Also drops a library's kernels that are never started, and names each launch that has no kernel.
void adoptLaunches(ParseResult &Device, HostView Host, const CompileOptions &Options);

} // namespace gpurace::frontend
