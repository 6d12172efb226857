// Shows that an mbarrier is set up before its first use, and is left alone until after its last.
#include "analysis/happens-before/PhasedBarrier.h"
#include "support/Budgets.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;
using Kind = Sync::Kind;
using Use = PhasedBarrier::Use;

namespace {

auto usesOf(const PhasedBarrier &Barrier) {
  return llvm::concat<const Use>(Barrier.Arrivals, Barrier.Waits, Barrier.Copies, Barrier.Expects,
                                 Barrier.Transfers);
}

/// Whether threads may meet away from one place in the program, before a write or else after it.
bool meetApart(const Kernel &K, const Barriers &Groups, const Step &Write, bool Before) {
  const auto OnThatSide = [&](const Step &At) {
    return commonDepth(At, Write) > 0 || (At.Position < Write.Position) == Before;
  };
  const auto Meets = [&](const Sync &S) {
    return S.Is == Kind::Named || (S.Is == Kind::Warp && Groups.warpSyncs()) ||
           (Before ? S.Is == Kind::MBarrierWait || S.Is == Kind::MBarrierWaitParity
                   : S.Is == Kind::NamedArrive || S.Is == Kind::MBarrierArrive ||
                         S.Is == Kind::CopyArrive || S.Is == Kind::Transfer);
  };
  return llvm::any_of(K.Syncs, [&](const Sync &S) { return Meets(S) && OnThatSide(S); }) ||
         llvm::any_of(K.Accesses, [&](const Access &A) {
           return A.isAtomic() && (Before ? !A.Result.isNull() : A.Writes) && OnThatSide(A);
         });
}

/// The race check shows that a write and a use are ordered. This shows in which direction.
bool staysOnOneSide(Queries &Q, Barriers &Groups, const PhasedBarrier &Barrier, const Step &Write,
                    bool Before) {
  const bool NeedsBarrier = meetApart(Q.K, Groups, Write, Before);
  return llvm::all_of(usesOf(Barrier), [&](const Use &Each) {
    if (commonDepth(*Each.At, Write) > 0 || (Write.Position < Each.At->Position) != Before)
      return false;
    if (!NeedsBarrier)
      return true;
    const Event Own = Q.First.at(Write),
                Other = (Barrier.Owner ? Q.AnyThread : Q.SameBlockThread).at(*Each.At);
    const Expr Ordered = Groups.orders(Before ? Own : Other, Before ? Other : Own,
                                       {.AcrossBlocks = Barrier.Owner.has_value()});
    return Q.impossible(Own.happens() & Other.happens() &
                            Q.Grid.sameCluster(Own.thread(), Other.thread()) & ~Ordered,
                        {Own, Other});
  });
}

/// That some thread sets up a stage, by one of the first iterations of the loops around a setup.
Expr isSetUp(Queries &Q, const PhasedBarrier &Barrier, Int Stage) {
  constexpr Int Most = budget::BarriersOfSite.Value;
  Expr Any = Q.C.truth(false);
  for (const Use &Setup : Barrier.Setups) {
    llvm::SmallVector<Thread, 2> Makers = makersOf(Q, Barrier, Setup, Most);
    for (Int Rank = 0; !Q.K.Shape.blockSize().isConst() && Rank < Barrier.Stages; ++Rank)
      Makers.push_back(Q.Grid.withRank(Q.First.thread(), Q.C.constant(Rank)));
    const auto Loops = nest(Setup.At->In);
    Int Tries = 1;
    for (const Loop *Each : Loops)
      Tries = std::min(Tries * std::min(Each->Counter.range().Hi + 1, Most), Most * Most);
    const Expr Sets = Setup.When & Barrier.isInStage(*Setup.At, Q.C.constant(Stage));
    for (const Thread &Maker : Makers)
      for (Int Try = 0; Try < Tries && !Any.isTrue(); ++Try) {
        llvm::SmallVector<Expr, 4> Counters;
        for (Int Rest = Try; const Loop *Each : Loops) {
          const Int Count = std::min(Each->Counter.range().Hi + 1, Most);
          Counters.push_back(Q.C.constant(std::exchange(Rest, Rest / Count) % Count));
        }
        const Event Made(Q.K, Maker, *Setup.At, Counters);
        Any |= Made(Sets) & Made.happens() & Q.Grid.exists(Maker, Q.First.thread());
      }
  }
  return Any;
}

} // namespace

std::optional<GuardedEvent> missesSetup(Queries &Q, Barriers &Groups,
                                        const PhasedBarrier &Barrier) {
  for (Int Stage = 0; Stage < Barrier.Stages; ++Stage) {
    const Expr Missing = ~isSetUp(Q, Barrier, Stage);
    for (const Use &Each : usesOf(Barrier)) {
      const Event Now = Q.First.at(*Each.At);
      const Expr Early = Missing & Each.When & Barrier.isInStage(*Each.At, Q.C.constant(Stage));
      if (!Early.isFalse() && !Q.impossible(Now.happens() & Early, Now))
        return GuardedEvent{Early, Now};
    }
  }
  for (const Use &Setup : Barrier.Setups)
    if (!staysOnOneSide(Q, Groups, Barrier, *Setup.At, /*Before=*/true))
      return GuardedEvent{Setup.When, Q.First.at(*Setup.At)};
  return std::nullopt;
}

const Access *overwrites(Queries &Q, Barriers &Groups, const PhasedBarrier &Barrier) {
  const Kernel &K = Q.K;
  const Int Span = Barrier.Stride * (Barrier.Stages - 1) + 8;
  const Access Bytes{
      {}, {.In = Barrier.In, .Offset = Q.C.constant(Barrier.Key)}, Q.C.constant(Span)};
  for (const Access &Write : K.Accesses) {
    if (!Write.Writes || !mayOverlap(Write, Bytes) || llvm::any_of(K.Syncs, [&](const Sync &S) {
          return S.Site == Write.Site && S.Is == Kind::MBarrierInit;
        }))
      continue;
    const Event Now = Q.First.at(Write);
    Expr Hits = Q.C.truth(false);
    for (Int Stage = 0; Stage < Barrier.Stages; ++Stage) {
      const Expr Gap = Write.At.Offset - (Barrier.Key + Barrier.Stride * Stage);
      Hits |= lt(Gap, 8) & lt(-Gap, Write.Size);
    }
    const bool PrecedesSetups = llvm::all_of(Barrier.Setups, [&](const Use &Setup) {
      return commonDepth(*Setup.At, Write) == 0 && Write.Position < Setup.At->Position &&
             (!meetApart(K, Groups, Write, /*Before=*/true) ||
              Groups.alwaysOrder(Write, *Setup.At));
    });
    if (!PrecedesSetups && !staysOnOneSide(Q, Groups, Barrier, Write, /*Before=*/false) &&
        (Write.At.In->Untraced || !Q.impossible(Now.happens() & Write.InBounds & Hits, Now)))
      return &Write;
  }
  return nullptr;
}

} // namespace gpurace::analysis
