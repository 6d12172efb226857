// Settles the launches under which a kernel is checked: flags, then the header, then host code.
#pragma once

#include "project/plan/Options.h"
#include "report/Report.h"

namespace gpurace {

/// Never empty, and no two are the same.
std::vector<ir::Launch> launchesOf(const frontend::KernelInfo &Kernel, const CheckOptions &Options);

/// Lets the buffers of two pointer parameters overlap at any offset.
void allowOverlap(ir::Launch &Launch, unsigned A, unsigned B);

/// Equal for two launches under which a kernel gets the same verdict.
std::string launchKey(const ir::Launch &Launch);
/// For a baseline: the sizes, arguments and links. The names of host values are left out, since
/// they are source text, which a formatter changes.
std::string storedLaunchKey(const ir::Launch &Launch);

report::Size describe(const ir::LaunchSize &Size);

} // namespace gpurace
