// Preconditions on a kernel's inputs that no caller means to break, and under which a race is gone.
// Only a few kinds count, since any other would hide bugs.
#pragma once

#include "analysis/Candidate.h"
#include "analysis/Queries.h"

namespace gpurace::analysis {

struct Precondition {
  /// A formula on the inputs, or else an array whose elements are distinct.
  ir::Expr Holds;
  std::optional<ir::ContentsFact> Distinct;
  /// For a power of two, which a formula would only list: the size.
  ir::Expr PowerOfTwo;
  /// For two buffers that must be different.
  const ir::PossibleOverlap *Apart = nullptr;
  /// An access that races without it.
  ir::SiteId Site = 0;
};

class Preconditions {
public:
  explicit Preconditions(Queries &Q);

  /// Looks for conditions, such as `ld >= n`, under which the race is gone while `Reached` is still
  /// possible: two threads can still make both accesses. It keeps them and returns true, or else
  /// tells the candidate which inputs are natural.
  bool infer(Candidate &Race, ir::Expr Reached);
  /// Whether the conditions that are kept do that for this race too.
  bool alreadyRemove(const Candidate &Race, ir::Expr Reached);
  llvm::ArrayRef<Precondition> needed() const { return Needed; }

private:
  using PreconditionSet = llvm::SmallVector<Precondition, 4>;

  solver::Answer outcome(const Candidate &Race, llvm::ArrayRef<Precondition> More, bool Thorough);
  bool leavesBoth(const Candidate &Race, ir::Expr Reached, llvm::ArrayRef<Precondition> More);
  bool capsSize(llvm::ArrayRef<Precondition> More);
  llvm::SmallVector<PreconditionSet, 8> choices(Candidate &Race);
  PreconditionSet positiveSizes(llvm::ArrayRef<ir::Expr> In) const;
  llvm::SmallVector<PreconditionSet, 2> strides(const ir::Access &Of);
  llvm::SmallVector<PreconditionSet, 2> multiples(const Candidate &Race) const;
  PreconditionSet distinctIndices(const Candidate &Race) const;
  bool restsOnRounding(ir::Expr Wide) const;
  bool isInput(ir::Expr Value) const;
  bool isRoundedUp(ir::Expr Size) const;
  ir::Expr under(ir::Expr Formula, llvm::ArrayRef<Precondition> More) const;

  Queries &Q;
  const ir::Kernel &K;
  PreconditionSet Needed;
  unsigned WrongGuesses = 0;
  std::map<const ir::Access *, llvm::SmallVector<PreconditionSet, 2>> Guessed;
  /// The arguments that bound a loop or a guard.
  llvm::DenseSet<ir::Expr> Sizes;
};

} // namespace gpurace::analysis
