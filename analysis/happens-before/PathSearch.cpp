#include "analysis/happens-before/PathSearch.h"

#include "support/Budgets.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace gpurace::analysis {
using namespace ir;

PathSearch::PathSearch(const Means &With, const Event &Origin)
    : PathSearch(With, Origin, Completion{{With.Q.C.truth(true), Origin}}) {}

Expr PathSearch::inProgramOrder(const Event &To, bool AnyThread) const {
  Expr Any = With.Q.C.truth(false);
  for (const Completion &Each : Over)
    if (Each.InProgramOrder)
      Any |= Each.When & sequencedBefore(Each.At, To) &
             With.Q.Grid.sameThread(Each.At.thread(), AnyThread ? To.thread() : Origin.thread());
  return Any;
}

Expr PathSearch::byBarrier(const Event &To, BarrierNeeds Needs) const {
  Expr Any = With.Q.C.truth(false);
  for (const Completion &Each : Over)
    if (Each.InProgramOrder)
      Any |= Each.When & With.Groups.orders(Each.At, To, Needs);
  return Any;
}

bool PathSearch::canChain() const {
  return llvm::any_of(With.Rules,
                      [&](OrderRule *Rule) { return With.Hops > 0 || Rule->isCheap(); });
}

Expr PathSearch::byRule(const Event &To, bool NeedsNoFence) {
  Expr Any = With.Q.C.truth(false);
  if (!canChain())
    return Any;
  for (const Destination &End : With.Leaders.before(To, NeedsNoFence))
    for (OrderRule *Rule : With.Rules)
      if (const Expr Ordered = Rule->orders(*this, End))
        Any |= End.When & Ordered;
  return Any;
}

Expr PathSearch::hop(llvm::function_ref<Expr()> Edge) {
  if (With.Hops == 0)
    return With.Q.C.truth(false);
  const llvm::SaveAndRestore Deeper(With.Hops, With.Hops - 1);
  return Edge();
}

bool PathSearch::spend() { return !With.Q.C.Budgets.exceeds(++Spent, budget::FollowedAcquires); }

llvm::ArrayRef<GuardedEvent> PathSearch::frontier() {
  if (!Frontier.empty())
    return Frontier;
  for (const Completion &Each : Over) {
    if (!Each.InProgramOrder)
      Frontier.push_back(Each);
    else
      for (const GuardedEvent &Next : With.Leaders.after(Each.At))
        Frontier.push_back({Each.When & Next.When, Next.At});
  }
  return Frontier;
}

} // namespace gpurace::analysis
