// Compiles a batch as plain C++ against the stub runtime, and runs it.
#pragma once

#include "fuzz/host/Record.h"
#include "fuzz/host/Sources.h"

#include "llvm/Support/Error.h"

namespace gpurace::fuzz::host {

/// Runs `Count` programs on all inputs. `Folder` keeps the precompiled header between calls.
///
/// CUDA's syntax is rewritten line by line. So a kernel's head, a launch, a device variable and the
/// head of a namespace each start a line, and a head has the whole line, as has the brace that
/// ends `main`.
llvm::Expected<std::vector<Event>> runNatively(const Sources &Files, size_t Count,
                                               const std::string &Folder);

} // namespace gpurace::fuzz::host
