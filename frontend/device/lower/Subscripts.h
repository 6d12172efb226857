// The assumption that an inner subscript which is not followed stays inside its dimension.
#pragma once

#include "ir/Expr.h"

namespace gpurace::frontend {

/// Where the code may bound a subscript itself.
struct SubscriptTests {
  /// The guard of the access, with the assertions that hold there.
  ir::Expr Passed;
  /// The conditions on which the loops around it go on.
  ir::Expr OfLoops;
};

struct SubscriptRange {
  ir::Expr Assumed;
  /// After `if (i < n)`: that `n` fits the dimension. It is no assumption, but a likely condition.
  ir::Expr SizesFit;
};

/// An end of `Dimension` is assumed only where the code puts no bound of its own on that side:
/// after `if (slot <= 8)`, `slot & 15` or `min(slot, 8)`, the upper end has to be proved.
SubscriptRange assumedRange(ir::Expr Index, ir::Range Dimension, const SubscriptTests &Tests);

} // namespace gpurace::frontend
