// Conditions on a kernel's inputs that no caller means to break, and under which a race is gone.
// Only a few kinds count, since any other would hide bugs.
#pragma once

#include "analysis/Candidate.h"
#include "analysis/Questions.h"

namespace gpurace::analysis {

struct Proviso {
  /// A formula on the inputs, or else an array whose elements are distinct.
  ir::Expr Holds;
  std::optional<ir::ContentsFact> Distinct;
  /// For a power of two, which a formula would only list: the size.
  ir::Expr PowerOfTwo;
  /// An access that races without it.
  ir::SiteId Site = 0;
};

class Conditions {
public:
  explicit Conditions(Questions &Ask);

  /// Whether conditions remove the race, and leave both accesses to two threads: `Reached`. They
  /// are kept if so. Otherwise the candidate learns which inputs are natural.
  bool excuse(Candidate &Race, ir::Expr Reached);
  /// The same, for the conditions that are kept already.
  bool excused(const Candidate &Race, ir::Expr Reached);
  llvm::ArrayRef<Proviso> needed() const { return Needed; }

private:
  using Provisos = llvm::SmallVector<Proviso, 4>;

  solver::Answer outcome(const Candidate &Race, llvm::ArrayRef<Proviso> More, bool Thorough);
  bool leavesBoth(const Candidate &Race, ir::Expr Reached, llvm::ArrayRef<Proviso> More);
  bool capsSize(llvm::ArrayRef<Proviso> More);
  llvm::SmallVector<Provisos, 8> choices(Candidate &Race);
  Provisos positiveSizes(llvm::ArrayRef<ir::Expr> In) const;
  llvm::SmallVector<Provisos, 2> strides(const ir::Access &Of);
  llvm::SmallVector<Provisos, 2> multiples(const Candidate &Race) const;
  Provisos distinctIndices(const Candidate &Race) const;
  bool restsOnRounding(ir::Expr Wide) const;
  bool isInput(ir::Expr Value) const;
  bool isRoundedUp(ir::Expr Size) const;
  ir::Expr under(ir::Expr Formula, llvm::ArrayRef<Proviso> More) const;

  Questions &Ask;
  const ir::Kernel &K;
  Provisos Needed;
  unsigned WrongGuesses = 0;
  std::map<const ir::Access *, llvm::SmallVector<Provisos, 2>> Guessed;
  /// The arguments that bound a loop or a guard.
  llvm::DenseSet<ir::Expr> Sizes;
};

} // namespace gpurace::analysis
