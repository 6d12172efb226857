// The rule for `cp.async`, which reads and writes at some time until it is waited for.
//
// `cp.async.wait_group N` returns when all but the thread's last N commit groups are done. So a
// copy is over at a wait if more than N commits lie between the two. An arrival of the thread's
// copies at an mbarrier covers it too, but only for those who wait for that phase.
#pragma once

#include "analysis/ExecutionCount.h"
#include "analysis/happens-before/OrderRule.h"

namespace gpurace::analysis {

class AsyncCopies : public OrderRule {
public:
  explicit AsyncCopies(const ir::Kernel &K);

  bool applies() const override { return !Waits.empty() || !Arrivals.empty(); }
  void addCompletions(const Event &Copy, const Event &Later,
                      llvm::SmallVectorImpl<Completion> &Into) override;

private:
  const ir::Kernel &K;
  std::vector<const ir::Step *> Commits, Waits, Arrivals;
  ExecutionCount Committed;
};

} // namespace gpurace::analysis
