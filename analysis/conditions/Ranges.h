// Shows that an index keeps to its range, or finds conditions under which it does: a size fits the
// array that it indexes, or the elements of an array of indices do.
#pragma once

#include "analysis/conditions/Preconditions.h"

namespace gpurace::analysis {

/// That a block whose size is open has a power of two, as tree reductions expect of their callers.
ir::Expr usualBlock(const ir::Kernel &K);

class Ranges {
public:
  /// Which inputs a condition may cap.
  enum class Caps {
    /// The host has sized the buffer by its inputs, so any of them are meant.
    None,
    /// Those that the host does not choose against.
    Open,
    /// Any for which some value is safe.
    All,
  };

  /// A step, and a value that must not be negative there.
  struct Goal {
    const ir::Access &At;
    ir::Expr Margin;
    Caps May = Caps::Open;
    /// Where the step does not matter unless this holds too. May be null.
    ir::Expr Only;
  };

  Ranges(Queries &Q, ir::FindingKind Kind) : Q(Q), K(Q.K), Kind(Kind), Inferred(Q) {}

  /// The fault, unless a proof or a condition rules it out.
  std::optional<Candidate> check(const Goal &Wanted);
  /// Turns a fault into a condition, if it needs a loaded index or bound that is not 0 or 1.
  bool leaveToData(const ir::Access &At, Candidate &Fault);
  /// Makes it a condition that the index keeps to its range, where no formula can say when it does.
  void leaveUnnamed(const Goal &Wanted);
  PreconditionSet conditions();

private:
  /// The least that a margin can be, in terms of the inputs and of stand-ins for loaded elements.
  struct Least {
    ir::Expr Value;
    llvm::SmallVector<std::pair<ir::Expr, ir::Expr>, 2> StandIns;
  };

  Least leastOf(const Goal &Wanted, ir::Expr Guard, bool FixesElements) const;
  std::optional<Precondition> onElements(const Goal &Wanted) const;
  PreconditionSet signsOf(const Goal &Wanted) const;
  bool isInvited(const Goal &Wanted) const;
  bool excuse(const Goal &Wanted, const Candidate &Fault, ir::Expr Reached);
  bool hasSafeSizes(const Goal &Wanted, ir::Expr Reached);
  bool restsOnData(const Goal &Wanted, Candidate &Fault);
  bool isUnnamed(const Goal &Wanted) const;

  Queries &Q;
  const ir::Kernel &K;
  const ir::FindingKind Kind;
  Preconditions Inferred;
  PreconditionSet Unnamed;
  /// The faults that are known not to occur.
  llvm::DenseSet<ir::Expr> Settled;
};

} // namespace gpurace::analysis
