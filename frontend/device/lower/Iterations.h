// Which iterations of a loop a thread runs. It runs iteration `k` if `Continues`, the condition of
// the back edge, held in all iterations before `k`. These functions remove that quantifier.
#pragma once

#include "ir/Expr.h"

namespace gpurace::frontend {

struct CounterBound {
  ir::Int Most;
  /// It holds only because loops are assumed to end.
  bool NeedsTermination = false;
};

/// Empty unless a small bound is found.
std::optional<CounterBound> boundCounter(ir::Expr Continues, ir::Expr Counter, bool HasExit);

/// One conjunct of `Continues`, such as `k < n`.
struct LoopTest {
  ir::Expr Holds;
  /// That it held in all earlier iterations: `k <= 0 || k - 1 < n`.
  ir::Expr Before;
  /// The same, simplified for where it holds in this iteration too: `true`.
  ir::Expr BeforeIfHolds;
};

/// Adds the conjuncts whose `Before` has an exact closed form, and returns the others.
ir::Expr addClosedTests(ir::Expr Continues, ir::Expr Counter,
                        llvm::SmallVectorImpl<LoopTest> &Tests);

/// The counter in the iteration that exits, or null if that has no closed form.
ir::Expr lastIteration(ir::Expr Continues, ir::Expr Counter, llvm::ArrayRef<LoopTest> Tests);

} // namespace gpurace::frontend
