// Decides formulas of `ir` expressions, and gives models.
#pragma once

#include "solver/Search.h"

#include <chrono>

namespace gpurace::solver {

class Solver {
public:
  Answer check(ir::Expr Formula);
  /// Whether the formula is false for reasons that need no call of Z3.
  bool refutes(ir::Expr Formula);
  /// Whether it is false by rewriting alone. It is for formulas that are seldom false.
  bool dismisses(ir::Expr Formula);
  /// A model that meets as many `Wishes` as it can, the first ones first. Its variables are as
  /// small as a few steps from `Scale` up allow, since a witness has to be run.
  std::optional<ir::Model> model(ir::Expr Formula, llvm::ArrayRef<ir::Expr> Wishes,
                                 ir::Int Scale = 1);

  /// For each tier, its name and the queries that it settled.
  std::vector<std::pair<std::string, unsigned>> tally() const;
  std::chrono::duration<double> timeSpent() const { return Spent; }

private:
  Answer decide(ir::Expr Formula, Smt *With, llvm::DenseMap<ir::Expr, Answer> &Cache);

  Smt Backend;
  llvm::DenseMap<ir::Expr, Answer> Checked, Tried;
  llvm::DenseMap<ir::Expr, bool> Rewritten;
  std::array<unsigned, 6> Settled{};
  std::chrono::duration<double> Spent{};
};

} // namespace gpurace::solver
