// Names the fault, if any, in the launches that gpurace found for one kernel.
#pragma once

#include "frontend/clang/Compile.h"
#include "fuzz/host/Recorded.h"
#include "fuzz/host/Trial.h"

namespace gpurace::fuzz::host {

/// The distinct launches of a kernel, each with the first input that made it.
using Sightings = std::map<Record, Input>;

/// Adds to the counts, and sets the fault unless there is one already.
void judge(const frontend::KernelInfo &Kernel, const llvm::Function &Code, const Sightings &Seen,
           Trial &Result);

} // namespace gpurace::fuzz::host
