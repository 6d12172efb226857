// What an AMD architecture means for a HIP file.
#pragma once

#include "frontend/clang/Compile.h"

namespace gpurace::frontend {

/// The flags that define what HIP's compiler does for it. None if it is unknown.
std::vector<std::string> amdFlags(const CompileOptions &Options, bool ForDevice);

ir::Target amdTarget(const CompileOptions &Options);

/// Whether a file that was read as CUDA has asked for HIP's runtime.
bool includesHip(const CompiledFile &File, const FileStates &Inputs);

} // namespace gpurace::frontend
