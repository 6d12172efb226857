// The conditions under which host code reaches a point. Paths that parted share what came before.
#pragma once

#include "frontend/host/terms/Terms.h"

namespace gpurace::frontend::host {

class PathCondition {
public:
  void add(Terms &Pool, Term Fact);
  /// The constant that the conditions make of a truth value, or else the value.
  Term decide(Terms &Pool, Term Condition) const;
  /// Makes this cover `Other` too, and returns what is true on this path and false on that one.
  Term join(Terms &Pool, const PathCondition &Other);

  unsigned size() const { return Last ? Last->Count : 0; }
  /// How many conjuncts the two have in common.
  unsigned shared(const PathCondition &Other) const;
  /// Oldest first, without the first `Skipped`.
  std::vector<Term> conjuncts(unsigned Skipped = 0) const;

private:
  const Terms::Conjunct *Last = nullptr;
};

} // namespace gpurace::frontend::host
