// Entries of version 1 hold a kernel's name without template arguments, a kind and two lines. Their
// writer recorded one finding for each pair of lines, and stopped after some. So an entry must
// stand for more than it shows, or a project that has not changed would fail.
#pragma once

#include "project/baseline/Baseline.h"

#include <set>

namespace gpurace {

/// Marks what the entries of version 1 stand for, and returns those that were found again.
std::set<const BaselineEntry *>
applyVersion1(const Baseline &Old, llvm::ArrayRef<CheckedInput> Inputs, report::Sources &Text,
              llvm::function_ref<bool(const BaselineEntry &)> MayHaveMoved);

} // namespace gpurace
