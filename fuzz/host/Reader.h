// Gives a program to gpurace, as a lone file or as a project.
#pragma once

#include "frontend/clang/Compile.h"
#include "fuzz/host/Sources.h"

namespace gpurace::fuzz::host {

/// Compiles the file of kernels. `Folder` holds the cache.
frontend::CompiledFile readLaunches(const Sources &Files, const std::string &Folder);

} // namespace gpurace::fuzz::host
