// The edits that might remove a finding. None has been checked yet.
#pragma once

#include "ir/Target.h"
#include "repair/Assertions.h"

namespace gpurace {

/// The cheapest to run first. None changes what one thread alone would compute.
/// There are some only for a race, a barrier that diverges and an index that overflows.
std::vector<Candidate> candidates(const report::Finding &F, Editor &Source,
                                  const ir::Target &Machine);

/// Closes the `if` at a gap in its first arm, adds `Barrier`, and opens the `if` again. It must
/// stand directly in a block. Nothing when that could change what the code does. The result has
/// no wording yet.
std::optional<Candidate> splitBranch(const Statement &If, Gap At, llvm::StringRef Barrier,
                                     Editor &Source);

/// Ways to move the barrier at the end of `Path` out of its branch.
std::vector<Candidate> hoists(const StatementPath &Path, Editor &Source);

/// For the races of code that counts on lock-step: turns each `s[t] += s[t + k];` into a read, a
/// `__syncwarp()`, a write and another. Nothing unless a statement races with itself, as a sync
/// between two statements will do for the rest.
std::optional<Candidate> syncWarpRun(llvm::ArrayRef<const report::Finding *> Run, Editor &Source);

/// Ways to compute in 64 bits the operator at `Where`, and the variable that takes its result.
std::vector<Candidate> widenings(const ir::Location &Where, Editor &Source);

/// Makes a statement such as `x += y;`, `++x;` or `x--;` atomic.
std::optional<Candidate> atomicUpdate(const Statement &S, Editor &Source);

} // namespace gpurace
