// A baseline on disk. It is written as version 2, and version 1 is read too.
#pragma once

#include "project/plan/KnownFindings.h"

#include "llvm/Support/Error.h"

namespace gpurace {

using Baseline = std::vector<BaselineEntry>;

llvm::Expected<Baseline> loadBaseline(const std::string &Path);
llvm::Error saveBaseline(const std::string &Path, const Baseline &Entries);

} // namespace gpurace
