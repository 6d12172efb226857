// Counts the iterations of a loop that meet a condition.
#pragma once

#include "ir/Expr.h"

namespace gpurace::ir {

/// A number that counts where a condition holds.
struct Amount {
  Expr When, Times;
};

/// The values of a counter, below `Limit` if there is one, that meet a formula. Empty unless that
/// bounds the counter linearly.
std::optional<Amount> inInterval(Expr Formula, Expr Counter, Expr Limit);

} // namespace gpurace::ir
