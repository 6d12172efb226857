// Edits that put a barrier outside the `if` that it stands in.
#pragma once

#include "driver/repair/Editor.h"

namespace gpurace::driver {

/// Closes `If` at a gap of its first arm, puts `Barrier` there and opens it again. Nothing when the
/// second test could differ from the first, or a name would be lost.
std::optional<report::Edit> splitBranch(const Statement &If, Gap At, llvm::StringRef Barrier,
                                        Editor &Source);

/// For the barrier that `Path` ends in.
std::vector<report::Repair> hoists(const StatementPath &Path, Editor &Source);

} // namespace gpurace::driver
