// Looks for a model by changing one value at a time, starting from the smallest. Two threads that
// can collide mostly do so in a tiny launch, which this finds long before Z3 has started.
#pragma once

#include "ir/Rewrite.h"

namespace gpurace::solver {

/// A model that meets as many `SoftConstraints` as it can, the first ones first. Failure says
/// nothing. `Work` counts evaluated nodes.
std::optional<ir::Model> searchLocally(ir::Expr Formula, llvm::ArrayRef<ir::Expr> SoftConstraints,
                                       uint64_t Work);

} // namespace gpurace::solver
