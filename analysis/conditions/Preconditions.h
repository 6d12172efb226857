// Looks for conditions on a kernel's inputs under which a race is gone. The candidates come from
// the race's own addresses and guards. One is kept only if the code invites nothing that it rules
// out, the host does not break it, and two threads can still make the accesses.
#pragma once

#include "analysis/Candidate.h"
#include "analysis/conditions/HostChoices.h"
#include "analysis/conditions/Strides.h"

namespace gpurace::analysis {

class Preconditions {
public:
  explicit Preconditions(Queries &Q) : Q(Q), K(Q.K), Host(Q) {}

  /// Keeps conditions, such as `ld >= n`, under which the race is gone while `Reached` is still
  /// possible, and returns true. Or else tells the candidate which inputs are ordinary.
  bool infer(Candidate &Race, ir::Expr Reached);
  /// Whether the conditions that are kept do that for this race too.
  bool alreadyRemove(const Candidate &Race, ir::Expr Reached,
                     solver::Effort Most = solver::Effort::Full);
  /// Keeps as few of these as remove a fault of any kind, if they do and leave `Reached` possible.
  bool keepIfEnough(const Candidate &Fault, ir::Expr Reached, PreconditionSet Tried);
  /// Without those that say nothing, or that the host breaks.
  PreconditionSet allowed(const Candidate &Race, llvm::ArrayRef<Precondition> Each);
  /// Those conditions, without any that follows from the others or from the launch.
  PreconditionSet simplest();

private:
  struct Choices {
    /// In the order of preference.
    llvm::SmallVector<PreconditionSet, 8> Sets;
    /// The one that gets the solver's full effort.
    size_t Likeliest = 0;
    /// What a witness keeps to, and the sizes that are round in it.
    PreconditionSet Ordinary, Round;
  };

  solver::Answer outcome(const Candidate &Race, llvm::ArrayRef<Precondition> More,
                         solver::Effort Most);
  bool leavesBoth(const Candidate &Race, ir::Expr Reached, llvm::ArrayRef<Precondition> More);
  Choices choices(const Candidate &Race);
  PreconditionSet basics(const Candidate &Race);
  void cutDown(const Candidate &Race, PreconditionSet &Chosen);
  const Strides &strides(const ir::Access &Of);
  ir::Expr meaning(const Precondition &Each, const Candidate &Race, ir::Expr Formula) const;
  ir::Expr under(ir::Expr Formula, const Candidate &Race, llvm::ArrayRef<Precondition> More) const;
  ir::Expr quotientOf(ir::Expr Size, ir::Int Unit) const;
  void keep(PreconditionSet Chosen, const Candidate &Race);

  Queries &Q;
  const ir::Kernel &K;
  HostChoices Host;
  PreconditionSet Needed;
  /// The work on the others that did not remove a race.
  uint64_t WrongGuesses = 0;
  std::map<const ir::Access *, Strides> Guessed;
  mutable std::map<std::pair<unsigned, ir::Int>, ir::Expr> Quotients;
};

} // namespace gpurace::analysis
