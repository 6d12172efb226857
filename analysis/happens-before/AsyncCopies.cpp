#include "analysis/happens-before/AsyncCopies.h"

#include "support/Budgets.h"

namespace gpurace::analysis {
using namespace ir;

AsyncCopies::AsyncCopies(const Kernel &K) : K(K) {
  for (const Sync &S : K.Syncs)
    if (S.Is == Sync::Kind::CopyCommit) {
      Commits.push_back(&S);
      Committed.add(S, S.Guard.context().truth(true));
    } else if (S.Is == Sync::Kind::CopyWait) {
      Waits.push_back(&S);
    } else if (S.Is == Sync::Kind::CopyArrive) {
      Arrivals.push_back(&S);
    }
}

void AsyncCopies::addCompletions(const Event &Copy, const Event &Later,
                                 llvm::SmallVectorImpl<Completion> &Into) {
  Context &C = K.Shape.Rank.context();
  const Events Next = following(K, Copy, Commits);
  const auto CommitsUntil = [&](const Event &Wait) {
    if (const Expr Then = Committed.before(Copy), Now = Committed.before(Wait); Then && Now)
      return Now - Then;
    Expr AtLeast = C.constant(0);
    for (const Event &Commit : Next)
      AtLeast = AtLeast + toInteger(Commit.happens() & sequencedBefore(Commit, Wait));
    return AtLeast;
  };
  const auto Add = [&](const Event &Wait) {
    const Expr When = assuming(
        Copy.happens(), Wait.happens() & lt(Wait(Wait.as<Sync>().Operand), CommitsUntil(Wait)));
    if (!When.isFalse())
      Into.push_back({{When, Wait}});
    return When.isTrue();
  };
  following(K, Copy, Waits, Add);
  unsigned Tried = 0;
  preceding(K, Later.by(Copy.thread()), Waits, [&](const Event &Wait) {
    if (C.Budgets.exceeds(++Tried, budget::EarlierWaits))
      return true;
    Add(Wait);
    return false;
  });
  for (const Event &Arrival : following(K, Copy, Arrivals))
    Into.push_back({{Arrival.happens(), Arrival}, /*InProgramOrder=*/false});
}

} // namespace gpurace::analysis
