// What the host code shows of a launch. Most of it is about arguments that a query never
// mentions, and would only slow the answer down.
#pragma once

#include "ir/Kernel.h"

namespace gpurace::analysis {

class LaunchFacts {
public:
  explicit LaunchFacts(const ir::Kernel &K);

  /// The short facts that bear on a formula.
  ir::Expr bearingOn(ir::Expr Formula) const;
  ir::Expr all() const { return All; }

private:
  struct Fact {
    ir::Expr Holds;
    llvm::SmallVector<ir::Expr, 8> Variables;
    /// The argument or size that it only gives the value of, or null.
    ir::Expr Defines;
  };

  std::vector<Fact> Short;
  ir::Expr All;
};

} // namespace gpurace::analysis
