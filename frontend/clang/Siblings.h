// Finds the device functions that a file only declares in the other files of its program.
#pragma once

#include "frontend/clang/Compile.h"

namespace gpurace::frontend {

/// Links in device functions. One that no sibling defines, or that several do, stays without a
/// body.
void linkSiblings(const CompileOptions &Options, CompiledFile &File);

} // namespace gpurace::frontend
