// Narrows the wide numbers of a formula, to look for a small model. With narrow ranges the
// simplifier drops wrapping and most of each table, and Z3 gets short bit-vectors.
#pragma once

#include "ir/Rewrite.h"

namespace gpurace::solver {

class Shrinking {
public:
  /// Each number stays within `Limit` of the value nearest to zero that it can have.
  explicit Shrinking(ir::Int Limit) : Limit(Limit) {}

  ir::Expr operator()(ir::Expr A);
  /// From a model of the narrowed formulas, one of the formulas themselves.
  ir::Model restore(const ir::Model &Small) const;

private:
  const ir::Symbol &narrowed(const ir::Symbol &Wide, ir::Context &C);

  ir::Int Limit;
  llvm::DenseMap<ir::Expr, ir::Expr> Done;
  llvm::DenseMap<const ir::Symbol *, const ir::Symbol *> Symbols;
};

} // namespace gpurace::solver
