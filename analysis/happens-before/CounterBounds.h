// Upper bounds on what additions can add to one cell of a counter.
#pragma once

#include "analysis/Queries.h"

namespace gpurace::analysis {

/// The most that any one cell gains when each thread that can reach it makes one of the additions.
/// Null when they do not all add one constant.
ir::Expr gainedOnce(Queries &Q, llvm::ArrayRef<const ir::Access *> Additions);

/// Whether no thread comes to one cell twice at this step, as with a counter for each tile.
bool oncePerCell(Queries &Q, const ir::Access &Addition);

/// What one step adds in all, going by the constants of the launch and the code. It is for telling
/// whether the counter wraps. Growth with an input is assumed to fit, as offsets are. An open grid
/// or loop counts as 2^15 additions, so that only a large constant gain is taken to wrap there.
ir::Range constantGain(const ir::Geometry &Shape, const ir::Access &Addition);

} // namespace gpurace::analysis
