// Links in the device functions that other files of the program define.
#pragma once

#include "frontend/compile/Compile.h"

namespace gpurace::frontend {

/// A function that no sibling defines, or that several do, stays without a body.
void linkSiblings(const CompileOptions &Options, CompiledFile &File);

} // namespace gpurace::frontend
