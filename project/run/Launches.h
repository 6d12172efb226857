// Settles the launches under which a kernel is checked: flags, then the header, then host code.
#pragma once

#include "project/plan/Options.h"
#include "report/Report.h"

namespace llvm {
class Function;
} // namespace llvm

namespace gpurace {

/// Never empty, and no two are the same.
std::vector<ir::Launch> launchesOf(const frontend::KernelInfo &Kernel, const CheckOptions &Options);

/// The kernels that may start this one from the device, also through their children.
std::vector<const llvm::Function *> ancestorsOf(const llvm::Function &Kernel);

/// A recursion has to start somewhere. If no launch of `Kernels` starts it, any legal one may.
void addFirstLaunch(const frontend::KernelInfo &Kernel, const llvm::Function &Code,
                    llvm::ArrayRef<const frontend::KernelInfo *> Kernels,
                    const CheckOptions &Options, std::vector<ir::Launch> &Launches);

/// Lets the buffers of two pointer parameters overlap at any offset.
void allowOverlap(ir::Launch &Launch, unsigned A, unsigned B);

/// Equal for two launches under which a kernel gets the same verdict.
std::string launchKey(const ir::Launch &Launch, const ir::Settings &Rules);
/// For a baseline: the sizes, arguments and links. The names of host values are left out, since
/// they are source text, which a formatter changes.
std::string storedLaunchKey(const ir::Launch &Launch);

report::Size describe(const ir::LaunchSize &Size);

} // namespace gpurace
