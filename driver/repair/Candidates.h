// The edits that might remove a finding. None has been checked yet.
#pragma once

#include "driver/repair/Editor.h"

namespace gpurace::driver {

/// The cheapest to run first. None changes what one thread alone would compute.
std::vector<report::Repair> candidates(const report::Finding &F, Editor &Source);

} // namespace gpurace::driver
