// Which of a kernel's inputs are sizes, as opposed to offsets, masks and flags.
#pragma once

#include "ir/Kernel.h"

namespace gpurace::analysis {

class Sizes {
public:
  explicit Sizes(const ir::Kernel &K);

  /// It bounds a loop or a guard, divides an index, or cuts a buffer in parts.
  bool contains(ir::Expr Variable) const { return Known.contains(Variable); }

private:
  llvm::DenseSet<ir::Expr> Known;
};

/// An integer from the host that a size, a stride or an offset may be.
inline bool isInput(ir::Expr Value) { return Value.isVariable() && Value.has(ir::GrowsWithSize); }

/// As if no unsigned number were negative as a signed one, and no dividend either.
ir::Expr unwrapped(ir::Expr Value);

} // namespace gpurace::analysis
