// Linear reasoning on polynomials, in which each monomial is an integer variable of its own.
// It may fail to see that something is impossible, and never claims so wrongly.
#pragma once

#include "ir/Polynomial.h"
#include "solver/Simplex.h"

#include "llvm/ADT/DenseMap.h"

namespace gpurace::solver {

/// Says that a polynomial's value lies in a range.
struct Constraint {
  ir::Polynomial Value;
  ir::Range Bounds;

  /// Moves the constant into the bounds and divides by the content, rounding inwards.
  void normalise();
};

class Linear {
public:
  explicit Linear(ir::Context &C) : C(C) {}

  void assume(Constraint New);
  bool feasible();
  /// Whether this could hold as well. It is not kept.
  bool allows(Constraint Tried);
  uint64_t work() const { return Tableau.work(); }

private:
  unsigned variableOf(const ir::Polynomial &Sum);

  ir::Context &C;
  Simplex Tableau;
  llvm::DenseMap<ir::Expr, unsigned> Variables;
  bool Contradicted = false;
  /// An overflow left the tableau half changed.
  bool Abandoned = false;
};

/// Solves the equations over the integers first, which shows gaps that the rationals fill.
bool feasibleInIntegers(ir::Context &C, std::vector<Constraint> Constraints);

} // namespace gpurace::solver
