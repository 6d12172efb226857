// The largest values of indices where a guard holds, in terms of the inputs.
#pragma once

#include "ir/Polynomial.h"

namespace gpurace::analysis {

inline bool varies(const ir::Summand &Term) { return Term.Monomial.has(ir::Varying); }
inline bool byArguments(ir::Expr Value) {
  return Value.has(ir::GrowsWithSize) && !Value.has(ir::GrowsWithGridOrLoop);
}

/// Each answer is null if the guard shows none.
class Extents {
public:
  /// A bound in other terms than the `Strides` is preferred.
  explicit Extents(ir::Expr Guard, llvm::ArrayRef<ir::Expr> Strides = {});

  ir::Expr largest(ir::Expr Index) const;
  /// For an index that shuffles what a guard bounds, as `i / 32 * 32 + i % 32 / 2` does: the bound.
  ir::Expr bound(ir::Expr Index) const;

private:
  ir::Expr byTerms(ir::Expr Index) const;

  /// What the guard keeps from being negative; and the same, rounded to whole steps.
  llvm::SmallVector<ir::Expr, 8> Bounds, Margins;
};

} // namespace gpurace::analysis
