// Works out when the value of a load from shared memory can make a difference.
#pragma once

#include "frontend/device/lower/Guards.h"

namespace gpurace::frontend {

/// Sets `Access::Matters`.
void findWhatMatters(const KernelInfo &Info, const StepIndex &Visited, ValueCache &Values,
                     GuardBuilder &Guards, ir::Kernel &Out);

} // namespace gpurace::frontend
