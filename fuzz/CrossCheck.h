// Gives Z3 the formulas that the solver found unsatisfiable. A model of one shows a wrong rule,
// even where that led to no wrong verdict.
#pragma once

#include "solver/Shape.h"
#include "solver/Smt.h"

namespace gpurace::fuzz {

struct CrossCheckResult {
  unsigned Checked = 0, Confirmed = 0;
  /// A formula and a model of it, which `ir::evaluate` has accepted. Empty when none was found.
  std::string Counterexample;
};

class CrossCheck {
public:
  /// `Work` is for one formula, in Z3's resource units. With none, nothing is checked.
  explicit CrossCheck(unsigned Work);

  /// Keeps a copy for `run`, so that Z3's time does not count against the proof. A formula that
  /// differs from an earlier one only in its names is passed over.
  void add(ir::Expr Refuted);
  /// Checks those added since the last run, in a child process with a limit on its time.
  CrossCheckResult run();

private:
  unsigned Work;
  solver::Smt Z3;
  ir::Context Copies;
  std::vector<ir::Expr> Pending;
  llvm::DenseSet<solver::Shape::Key> Seen;
};

} // namespace gpurace::fuzz
