// What follows from a conjunction of comparisons: linear reasoning, with lemmas that tie each
// quotient, remainder, choice and product to its operands.
#pragma once

#include "solver/Linear.h"

#include "llvm/ADT/SetVector.h"

namespace gpurace::solver {

class Arithmetic {
public:
  /// Only the literals among the conjuncts count. Without lemmas, an atom is known by its range.
  explicit Arithmetic(ir::Expr Formula, bool UsesLemmas = true);

  bool feasible() { return Facts.feasible(); }
  bool feasibleInIntegers() { return solver::feasibleInIntegers(C, Constraints); }
  uint64_t work() const { return Facts.work(); }
  bool allows(ir::Expr Value, ir::Range Bounds);
  bool nonNegative(ir::Expr Value) { return !allows(Value, {-ir::Infinity, -1}); }
  /// Whether a formula is true, or false, as far as its literals show one by one.
  std::optional<bool> settles(ir::Expr Formula);
  /// The monomials met so far, and their atoms.
  llvm::ArrayRef<ir::Expr> monomials() const { return Known.getArrayRef(); }

private:
  void assume(ir::Expr Value, ir::Range Bounds = {0, ir::Infinity});
  void meet(ir::Expr Value);
  void define(ir::Expr Monomial);
  void defineProduct(ir::Expr Product);
  void boundDivisions();
  void compareCofactors();
  void multiplyConstraints();

  ir::Context &C;
  bool UsesLemmas;
  Linear Facts;
  std::vector<Constraint> Constraints;
  llvm::SetVector<ir::Expr> Known;
};

} // namespace gpurace::solver
