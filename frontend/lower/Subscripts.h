// The assumption that an inner subscript which is not followed stays inside its dimension.
#pragma once

#include "ir/Expr.h"

namespace gpurace::frontend {

/// What may be assumed of `Index` at an access under `Guard`. An end of `Dimension` is assumed only
/// where the code puts no bound of its own on that side: after `if (slot <= 8)`, `slot & 15` or
/// `min(slot, 8)`, the upper end has to be proved.
ir::Expr assumedInRange(ir::Expr Index, ir::Range Dimension, ir::Expr Guard);

} // namespace gpurace::frontend
