// Counts how often a thread has made a step. Commit groups and phases are told apart by such
// counts.
#pragma once

#include "analysis/Event.h"

namespace gpurace::analysis {

class ExecutionCount {
public:
  /// Counts the step's executions in which `When` holds too.
  void add(const ir::Step &Counted, ir::Expr When) { Parts.emplace_back(&Counted, When); }
  bool empty() const { return Parts.empty(); }
  /// The number before an event that happens. Null when it has no closed form.
  ir::Expr before(const Event &Then) const;
  /// The same, at the thread's end.
  ir::Expr inAll(const ir::Kernel &K, const Thread &By) const;

private:
  llvm::SmallVector<std::pair<const ir::Step *, ir::Expr>, 2> Parts;
  mutable std::map<unsigned, ir::Expr> ByPosition;
};

/// The sum of `Weight` over the executions of a step in which `When` holds, within one iteration of
/// a loop around it, or of the kernel for null. Null when it has no closed form.
ir::Expr totalIn(const ir::Loop *Outer, const ir::Step &Counted, ir::Expr When, ir::Expr Weight);

} // namespace gpurace::analysis
