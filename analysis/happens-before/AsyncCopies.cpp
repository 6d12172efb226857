#include "analysis/happens-before/AsyncCopies.h"

#include "support/Budgets.h"

namespace gpurace::analysis {
using namespace ir;

AsyncCopies::AsyncCopies(Queries &Q) : Q(Q), K(Q.K) {
  using enum Sync::Kind;
  for (const Sync &S : K.Syncs) {
    Applies |= S.Is == CopyWait || S.Is == CopyArrive || S.Is == Transfer;
    if (S.Is == CopyArrive)
      Arrivals.push_back(&S);
    for (const Queue Of :
         {Queue::Copies, Queue::Bulk, Queue::BulkReads, Queue::Matrices, Queue::Event}) {
      if (S.Of != Of && (S.Of != Queue::Bulk || Of != Queue::BulkReads))
        continue;
      if (S.Is == CopyCommit) {
        Queues[Of].Commits.push_back(&S);
        Queues[Of].Committed.add(S, Q.C.truth(true));
      } else if (S.Is == CopyWait) {
        Queues[Of].Waits.push_back(&S);
      }
    }
  }
}

void AsyncCopies::addEventWaits(const Event &Copy, const Event &Later,
                                llvm::SmallVectorImpl<Completion> &Into) {
  const Expr Own = Copy(Copy.as<Access>().Event);
  const auto Add = [&](const Event &Wait) {
    const Expr When = assuming(Copy.happens(), Wait.happens() & sequencedBefore(Copy, Wait) &
                                                   eq(Wait(Wait.as<Sync>().Operand), Own));
    if (When.isFalse())
      return false;
    // Each wait follows a barrier, so all threads of the block make the same ones.
    Into.push_back({{When, Wait}});
    const Event Theirs = Wait.by(Later.thread());
    if (Later.thread() != Copy.thread())
      Into.push_back({{When & Q.Grid.sameBlock(Copy.thread(), Later.thread()) &
                           eq(Theirs(Wait.as<Sync>().Operand), Own),
                       Theirs}});
    return When.isTrue();
  };
  following(K, Copy, Queues[Queue::Event].Waits, Add);
  unsigned Tried = 0;
  preceding(K, Later.by(Copy.thread()), Queues[Queue::Event].Waits, [&](const Event &Wait) {
    return Q.C.Budgets.exceeds(++Tried, budget::EarlierWaits) || (Add(Wait), false);
  });
}

void AsyncCopies::addCompletions(const Event &Copy, const Event &Later,
                                 llvm::SmallVectorImpl<Completion> &Into) {
  Context &C = Q.C;
  const Queue Of = Copy.as<Access>().Completes;
  if (Of == Queue::Event)
    return addEventWaits(Copy, Later, Into);
  if (Of == Queue::Phase) {
    for (const Sync &S : K.Syncs)
      if (S.Is == Sync::Kind::Transfer && S.Site == Copy.step().Site)
        Into.push_back({{assuming(Copy.happens(), Copy.at(S).happens()), Copy.at(S)},
                        /*InProgramOrder=*/false});
    return;
  }
  const auto &[Commits, Waits, Committed] = Queues[Of];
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
    if (When.isFalse())
      return false;
    Into.push_back({{When, Wait}});
    // A warpgroup runs each `wgmma` and each wait together, and any thread's wait covers it.
    if (Of == Queue::Matrices && Later.thread() != Copy.thread())
      Into.push_back(
          {{When & Q.Grid.sameWarp(Copy.thread(), Later.thread(), K.Shape.Machine.warpgroupSize()),
            Wait.by(Later.thread())}});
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
  if (Of == Queue::Copies)
    for (const Event &Arrival : following(K, Copy, Arrivals))
      Into.push_back({{Arrival.happens(), Arrival}, /*InProgramOrder=*/false});
}

} // namespace gpurace::analysis
