// Finds the 32-bit arithmetic that addresses are computed by.
#pragma once

#include "frontend/device/lower/Values.h"

namespace gpurace::frontend {

/// Fills `Kernel::Indices`, but for those that plainly fit.
void addIndices(const KernelInfo &Info, const StepIndex &Visited, ValueCache &Values,
                ir::Kernel &Out);

} // namespace gpurace::frontend
