// Edits that put a barrier outside the `if` that it stands in.
#pragma once

#include "repair/Assertions.h"

namespace gpurace {

/// Closes the `if` at a gap in its first arm, adds `Barrier`, and opens the `if` again. It must
/// stand directly in a block. Nothing when that could change what the code does. The result has
/// no wording yet.
std::optional<Candidate> splitBranch(const Statement &If, Gap At, llvm::StringRef Barrier,
                                     Editor &Source);

/// Ways to move the barrier at the end of `Path` out of its branch.
std::vector<Candidate> hoists(const StatementPath &Path, Editor &Source);

} // namespace gpurace
