// Shuffles, votes, `match` and `redux`. Each waits until the lanes of its mask have exited or come
// to the same instruction with the same mask, from whichever call. None orders memory.
#pragma once

#include "analysis/Groups.h"

namespace gpurace::analysis {

/// The steps of one reduction share all this, and so need only one query.
using Likeness = std::tuple<llvm::StringRef, const ir::Node *, const ir::Node *, const ir::Loop *>;
Likeness likenessOf(const ir::Sync &S);

/// Those that a lane of the mask may not come to, or come to with another mask.
std::vector<const ir::Sync *> skippableCollectives(Queries &Q);

/// Those whose values the lowering follows, though their lanes may not meet.
std::set<ir::SiteId> unsafeCollectives(Queries &Q);

} // namespace gpurace::analysis
