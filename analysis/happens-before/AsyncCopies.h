// The rule for copies and `wgmma`, which read and write at some time until they are waited for.
//
// `wait_group N` returns when all but the thread's last N commit groups of a queue are done. So an
// access is over at a wait if more than N commits lie between the two. An arrival of the thread's
// copies at an mbarrier covers them too, as do the bytes of a bulk copy, but only for those who
// wait for that phase. A copy of the whole block is over for each thread that waits for its event.
#pragma once

#include "analysis/ExecutionCount.h"
#include "analysis/Queries.h"
#include "analysis/happens-before/OrderRule.h"

namespace gpurace::analysis {

class AsyncCopies : public OrderRule {
public:
  explicit AsyncCopies(Queries &Q);

  bool applies() const override { return Applies; }
  void addCompletions(const Event &Copy, const Event &Later,
                      llvm::SmallVectorImpl<Completion> &Into) override;

private:
  struct Groups {
    std::vector<const ir::Step *> Commits, Waits;
    ExecutionCount Committed;
  };

  void addEventWaits(const Event &Copy, const Event &Later,
                     llvm::SmallVectorImpl<Completion> &Into);

  Queries &Q;
  const ir::Kernel &K;
  std::map<ir::Queue, Groups> Queues;
  std::vector<const ir::Step *> Arrivals;
  bool Applies = false;
};

} // namespace gpurace::analysis
