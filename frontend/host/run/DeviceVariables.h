// Any kernel may write a device variable, and may keep there a pointer that it was given. The
// host's side does not show which kernels do, so the variables hold only what the host has stored.
#pragma once

#include "frontend/host/run/Interpreter.h"

namespace gpurace::frontend::host {

bool isDeviceVariable(Memory &Host, Value Address);

/// Where the host reads these bytes: in a device variable, at a copy that kernels have changed.
Value asKernelsLeftIt(Interpreter &Run, Value Address, Term Bytes);

} // namespace gpurace::frontend::host
