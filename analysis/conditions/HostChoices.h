// Whether the host code computes a value that breaks a condition. A value that it only passes on
// breaks none, since its callers may meet the condition.
#pragma once

#include "analysis/Queries.h"
#include "analysis/conditions/Precondition.h"

namespace gpurace::analysis {

class HostChoices {
public:
  explicit HostChoices(Queries &Q);

  /// Only launches under which `Race` can hold count.
  bool breaks(const Precondition &Needed, ir::Expr Race);

private:
  /// The values that the host gives the inputs in a formula, and the other variables in it.
  llvm::SmallVector<ir::Expr, 8> sourcesOf(ir::Expr Formula) const;
  bool breaksRound(const Precondition &Needed, ir::Expr Known);
  bool choosesAgainst(ir::Expr Holds, ir::Expr Known, ir::Expr Race);
  bool derivesStride(ir::Expr Holds) const;

  Queries &Q;
  /// Also those that a comment states for a launch that is out of sight.
  std::vector<ir::Definition> Definitions;
  ir::Expr Stated;
};

} // namespace gpurace::analysis
