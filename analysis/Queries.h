// Gives formulas on a kernel's events to the solver, with all that is known of what they mention.
#pragma once

#include "analysis/AtomicResults.h"
#include "analysis/LaunchFacts.h"
#include "analysis/Sizes.h"
#include "solver/Solver.h"

namespace gpurace::analysis {

class Queries {
public:
  Queries(const ir::Kernel &K, solver::Solver &Solver);

  /// The formula with the facts on its unknowns, and what the code states for the threads of
  /// `About` at those events.
  ir::Expr stated(ir::Expr Formula, llvm::ArrayRef<Event> About);
  /// The same, with what the launch shows.
  ir::Expr complete(ir::Expr Formula, llvm::ArrayRef<Event> About);
  ir::Expr launchFactsOn(ir::Expr Formula) const { return Launch.bearingOn(Formula); }
  /// All that the launch shows. `complete` leaves out the facts that are long or on other
  /// variables.
  ir::Expr allLaunchFacts() const { return Launch.all(); }
  /// Tries the bare formula first, since most need no facts.
  solver::Answer ask(ir::Expr Formula, llvm::ArrayRef<Event> About);
  /// Whether all facts of the launch refute a complete formula. The last try before a finding.
  bool excludedAtLast(ir::Expr Complete);
  bool impossible(ir::Expr Formula, llvm::ArrayRef<Event> About) {
    return ask(Formula, About) == solver::Answer::Unsatisfiable;
  }

  const ir::Kernel &K;
  ir::Context &C;
  solver::Solver &Solver;
  const Layout Grid;
  /// The kernel's own thread, another of its block, and one of any block.
  const SymbolicThread First, SameBlockThread, AnyThread;
  AtomicResults Results;
  const Sizes Extents;
  /// Assumptions that only some answers rest on.
  std::set<ir::Assumption> Assumed;

private:
  /// An unknown in a formula, and a thread and counters for which it is the kernel's own pattern.
  struct Use {
    ir::Expr Value;
    const ir::Unknown *Is;
    ir::Substitution Bound;
    ir::Expr Valid;
  };

  std::optional<Use> match(ir::Expr Value, const ir::Unknown &Is, const Event &Near) const;
  void addStated(llvm::ArrayRef<Event> About, llvm::SmallVectorImpl<ir::Expr> &Parts) const;
  void addExplained(llvm::ArrayRef<Event> About, llvm::SmallVectorImpl<ir::Expr> &Parts);
  ir::Expr relate(Use &A, Use &B);

  const LaunchFacts Launch;
  llvm::DenseMap<ir::SiteId, const ir::Access *> Atomics;
};

} // namespace gpurace::analysis
