// Sets the sizes that a launch asks for beside the limits on them.
#pragma once

#include "frontend/device/lower/Frame.h"

namespace gpurace::frontend {

ir::RequestedLaunch requestedLaunch(const KernelInfo &Info);

} // namespace gpurace::frontend
