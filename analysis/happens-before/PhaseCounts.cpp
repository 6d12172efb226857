#include "analysis/happens-before/PhaseCounts.h"

#include "ir/Polynomial.h"
#include "support/Budgets.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallPtrSet.h"

#include <numeric>

namespace gpurace::analysis {
using namespace ir;
using Kind = Sync::Kind;

namespace {

bool isNamed(const Sync &S) { return S.Is == Kind::Named || S.Is == Kind::NamedArrive; }

Expr amongRanks(llvm::ArrayRef<bool> Chosen, Expr Rank) {
  Expr Any = Rank.context().truth(false);
  for (size_t First = 0, End = 1; First < Chosen.size(); First = End++) {
    while (End < Chosen.size() && Chosen[End] == Chosen[First])
      ++End;
    if (Chosen[First])
      Any |= inRange(Rank, {static_cast<Int>(First), static_cast<Int>(End) - 1});
  }
  return Any;
}

/// What the solver does not find by itself: an iteration below a bound is within the quotient that
/// counts the iterations.
Expr withinQuotients(Expr Count, llvm::ArrayRef<Expr> Counters) {
  Expr Holds = Count.context().truth(true);
  walk(Count, [&](Expr Part) {
    if (Part.is(ExprKind::Div) && !Part.operand(1).isConst())
      for (const Expr Counter : Counters)
        Holds &= implies(ge(Part.operand(1), 1) & le(Part.operand(1) * Counter, Part.operand(0)),
                         le(Counter, Part));
    return true;
  });
  return Holds;
}

class Counting {
public:
  explicit Counting(Queries &Q) : Q(Q), K(Q.K) {}

  PhaseCounts run();

private:
  using Use = PhasedBarrier::Use;

  bool collect(const Sync &S);
  bool keepsItsId(const PhasedBarrier &Barrier, const Use &Arrival);
  const Access *overwrites(const PhasedBarrier &Barrier);
  bool countParties(PhasedBarrier &Barrier);
  void addWarpHangs(const PhasedBarrier &Barrier);
  bool waitsInOrder(PhasedBarrier &Barrier);
  bool arrivesOnce(const PhasedBarrier &Barrier, const Use &Arrival);
  bool addShortageHangs(const PhasedBarrier &Barrier);
  bool holdsAlone(PhasedBarrier &Barrier);
  bool fail(const Step &At, llvm::StringRef Reason);
  /// Sets aside the barriers that fail a test. True if there were any.
  bool doubtUnless(llvm::function_ref<bool(PhasedBarrier &)> Passes);

  Queries &Q;
  const Kernel &K;
  PhaseCounts Result;
  std::list<PhasedBarrier> &Counted = Result.Counted;
};

/// Files a step under each barrier that it can be about.
bool Counting::collect(const Sync &S) {
  const Expr Key = isNamed(S) ? S.Operand : S.At.Offset;
  const Int Stride = std::max<Int>(Polynomial(Key).content(), 1);
  const Int Widest = Stride * Int{budget::BarriersOfSite.Value};
  Range Keys = assuming(S.Guard, Key).range();
  // A barrier that a thread sets up by its own index has the bounds of its guard.
  while (Keys.finite() && Keys.Hi - Keys.Lo > Widest &&
         Q.Solver.refutes(S.Guard & ge(Key, (Keys.Lo + Keys.Hi) / 2)))
    Keys.Hi = (Keys.Lo + Keys.Hi) / 2;
  if (!Keys.finite() || Q.C.Budgets.exceeds((Keys.Hi - Keys.Lo) / Stride, budget::BarriersOfSite) ||
      S.At.Owner || (S.At.In && S.At.In->Where != Space::Shared) ||
      (S.Adjusts && S.Is != Kind::CopyArrive))
    return false;
  for (Int Value = Keys.Lo; Value <= Keys.Hi; ++Value) {
    const Use New{&S, eq(Key, Value)};
    if ((New.When & S.Guard).isFalse())
      continue;
    auto Barrier =
        llvm::find_if(Counted, [&](PhasedBarrier &C) { return C.In == S.At.In && C.Key == Value; });
    if (Barrier == Counted.end())
      Barrier = Counted.insert(Counted.end(), {S.At.In, Value});
    if (S.Is == Kind::MBarrierInit)
      Barrier->Setups.push_back(New);
    if (S.Is == Kind::CopyArrive)
      Barrier->Copies.push_back(New);
    if (isNamed(S) || S.Is == Kind::MBarrierArrive || (S.Is == Kind::CopyArrive && !S.Adjusts)) {
      Barrier->Arrivals.push_back(New);
      Barrier->Arrived.add(S, New.When);
    }
    if (S.Is == Kind::Named || S.Is == Kind::MBarrierWait || S.Is == Kind::MBarrierWaitParity) {
      Barrier->Waits.push_back(New);
      Barrier->Waited.add(S, New.When);
      Barrier->Acquires &= S.Acquires && S.Orders == AllSpaces;
    }
  }
  return true;
}

/// `__syncthreads` is barrier 0, so a thread that came to it in the middle of a phase of that id
/// would be counted there. The arrival must follow it, or its phase must have been waited for.
bool Counting::keepsItsId(const PhasedBarrier &Barrier, const Use &Arrival) {
  const Event Now = Q.First.at(*Arrival.At);
  return llvm::all_of(K.Syncs, [&](const Sync &S) {
    const Expr Same = eq(S.Operand ? S.Operand : Q.C.constant(0), Barrier.Key);
    if (Barrier.In || S.Is != Kind::Block || Same.isFalse())
      return true;
    const Event Other = Q.SameBlockThread.at(S);
    Expr Clash = Now.happens() & Arrival.When & Other.happens() & Other(Same) &
                 ~(sequencedBefore(Other, Now) & Other.by(Now.thread()).happens());
    if (const Expr Phase = Barrier.Arrived.before(Now), Over = Barrier.completed(Other);
        Phase && Over)
      Clash &= ge(Phase, Over);
    return Q.impossible(Clash, {Now, Other});
  });
}

/// An mbarrier is undefined after any other write to its bytes, `mbarrier.inval` included. A write
/// that comes before its setup or after its last use is ordered there, or it races.
const Access *Counting::overwrites(const PhasedBarrier &Barrier) {
  const auto Uses =
      llvm::concat<const Use>(Barrier.Setups, Barrier.Arrivals, Barrier.Waits, Barrier.Copies);
  const Access Bytes{{}, {.In = Barrier.In, .Offset = Q.C.constant(Barrier.Key)}, Q.C.constant(8)};
  for (const Access &Write : K.Accesses) {
    if (!Write.Writes || !mayOverlap(Write, Bytes) ||
        llvm::any_of(K.Syncs, [&](const Sync &S) { return S.Site == Write.Site; }))
      continue;
    const auto AllOnOneSide = [&](bool After) {
      return llvm::all_of(Uses, [&](const Use &Each) {
        return commonDepth(*Each.At, Write) == 0 && (Each.At->Position > Write.Position) == After;
      });
    };
    const Event Now = Q.First.at(Write);
    const Expr Gap = Write.At.Offset - Barrier.Key;
    if (!AllOnOneSide(true) && !AllOnOneSide(false) &&
        (Write.At.In->Untraced ||
         !Q.impossible(Now.happens() & Write.InBounds & lt(Gap, 8) & lt(-Gap, Write.Size), Now)))
      return &Write;
  }
  return nullptr;
}

bool Counting::countParties(PhasedBarrier &Barrier) {
  const llvm::ArrayRef<Use> Sized = Barrier.In ? Barrier.Setups : Barrier.Arrivals;
  if (Sized.empty() || llvm::any_of(Sized, [&](const Use &Each) {
        return Each.At->Count != Sized.front().At->Count;
      }))
    return false;
  // Set up again in the middle of its use, it would start counting anew.
  for (const Use &Setup : Barrier.Setups)
    for (const Use &Other : llvm::concat<const Use>(Barrier.Arrivals, Barrier.Waits))
      if (Other.At->Position < Setup.At->Position || commonDepth(*Setup.At, *Other.At) > 0)
        return false;

  const Expr Size = K.Shape.blockSize(), Count = Sized.front().At->Count;
  const Expr Expected = Count.isConst(0) ? Size : Count;
  if (!Size.isConst()) {
    // With one arrival from each thread of the block, there is nothing to count.
    Barrier.Party = Q.C.truth(true);
    Barrier.Releases = Q.C.truth(llvm::all_of(Barrier.Arrivals, [](const Use &Each) {
      return Each.At->Releases && Each.At->Is != Kind::CopyArrive;
    }));
    return Expected == Size && Barrier.In && llvm::all_of(Barrier.Arrivals, [](const Use &Each) {
             return Each.At->Count.isConst(1);
           });
  }
  llvm::SmallVector<Thread, 0> All;
  for (Int Rank = 0; Rank < Size.value(); ++Rank)
    All.push_back(Q.Grid.withRank(Q.First.thread(), Q.C.constant(Rank)));
  llvm::SmallVector<Int, 0> Weights(All.size());
  llvm::SmallVector<bool, 0> Party(All.size()), Relaxed(All.size());
  for (const auto &[At, When] : Barrier.Arrivals) {
    for (const auto [Rank, Each] : llvm::enumerate(All)) {
      if (Q.Grid.of(Each, At->Guard & When).isFalse())
        continue;
      const Expr Weight = Barrier.In ? Q.Grid.of(Each, At->Count) : Q.C.constant(1);
      if (!Weight.isConst() || Weight.value() < 1 ||
          (Party[Rank] && Weights[Rank] != Weight.value()))
        return false;
      Weights[Rank] = Weight.value();
      Party[Rank] = true;
      Relaxed[Rank] |= !At->Releases || At->Is == Kind::CopyArrive;
    }
  }
  for (const Use &Wait : Barrier.Waits) {
    const Thread *First = llvm::find_if(All, [&](const Thread &Each) {
      return !Q.Grid.of(Each, Wait.At->Guard & Wait.When).isFalse();
    });
    if (First != All.end() && !llvm::is_contained(Barrier.Waiters, *First))
      Barrier.Waiters.push_back(*First);
  }
  Barrier.Party = amongRanks(Party, K.Shape.Rank);
  Barrier.Releases = ~amongRanks(Relaxed, K.Shape.Rank);
  Int Most = std::accumulate(Weights.begin(), Weights.end(), Int{0});
  // A named barrier counts 32 for each warp that arrives, however many lanes that warp has left.
  if (!Barrier.In) {
    Most = 0;
    for (size_t First = 0; First < Party.size(); First += K.Shape.Machine.WarpSize)
      if (llvm::is_contained(
              llvm::ArrayRef(Party).drop_front(First).take_front(K.Shape.Machine.WarpSize), true))
        Most += K.Shape.Machine.WarpSize;
  }
  Barrier.Short = Expected.isConst() && Most < Expected.value();
  return Expected.isConst(Most);
}

/// A warp arrives at a named barrier only when each of its lanes has come or has left the kernel.
void Counting::addWarpHangs(const PhasedBarrier &Barrier) {
  for (const auto &[At, When] : Barrier.Arrivals) {
    const Event Now = Q.First.at(*At), There = Now.by(Q.SameBlockThread.thread());
    const Expr Apart = Now.happens() & When & Q.Grid.sameWarp(Now.thread(), There.thread()) &
                       ~There(Barrier.Party);
    if (!Q.Solver.refutes(Apart))
      Result.Hangs.push_back({Apart & ~There(At->Left), Now, There});
  }
}

/// A thread's n-th wait is for phase n, or for a later one.
bool Counting::waitsInOrder(PhasedBarrier &Barrier) {
  const auto InOrder = [&](const Use &Wait) {
    const Event Now = Q.First.at(*Wait.At);
    const Expr Phase = Barrier.completed(Now);
    if (!Phase)
      return false;
    Expr Right = Q.C.truth(false);
    if (Wait.At->Is == Kind::MBarrierWaitParity)
      Right = eq(mod(Wait.At->Operand, 2), mod(Phase, 2));
    for (const auto &[At, When] : Barrier.Arrivals)
      if (At == Wait.At || (Wait.At->Is == Kind::MBarrierWait && At->Operand == Wait.At->Operand &&
                            commonDepth(*At, *Wait.At) == nest(At->In).size()))
        if (const Expr Own = Barrier.Arrived.before(Now.at(*At)))
          Right |= Now.at(*At).happens() & When & ge(Own, Phase);
    return Q.impossible(Now.happens() & Wait.When & ~Right, Now);
  };
  for (Barrier.Skipped = 0; Barrier.Skipped <= 1; ++Barrier.Skipped)
    if (llvm::all_of(Barrier.Waits, InOrder))
      return true;
  return false;
}

/// The phase of the thread's last arrival is over: it has waited for that itself, or for a phase
/// of another barrier at which some party arrives only after such a wait.
bool Counting::arrivesOnce(const PhasedBarrier &Barrier, const Use &Arrival) {
  const Event Now = Q.First.at(*Arrival.At);
  const Expr Earlier = Barrier.Arrived.before(Now), Known = Barrier.completed(Now);
  if (!Earlier || !Known)
    return false;
  const Expr Unsure = Now.happens() & Arrival.When & ge(Earlier, 1) & lt(Known, Earlier);
  if (Q.impossible(Unsure, Now))
    return true;
  const SymbolicThread Party(K, false, false);
  for (const PhasedBarrier &Other : Counted) {
    const Expr Seen = Other.completed(Now);
    if (&Other == &Barrier || !Seen || !Q.impossible(Unsure & lt(Seen, 1), Now))
      continue;
    for (const Thread &Member : Barrier.Waiters)
      if (Q.Grid.of(Member, Other.Party).isTrue() &&
          llvm::all_of(Other.Arrivals, [&](const Use &Reply) {
            const Event Then = Party.at(*Reply.At).by(Member);
            const Expr Index = Other.Arrived.before(Then), Waited = Barrier.completed(Then);
            return Index && Waited &&
                   Q.impossible(Unsure & Then.happens() & Then(Reply.When) & eq(Index + 1, Seen) &
                                    lt(Waited, Earlier),
                                {Now, Then});
          }))
        return true;
  }
  return false;
}

/// Every party must make as many arrivals as any thread waits for. False if that has no formula.
bool Counting::addShortageHangs(const PhasedBarrier &Barrier) {
  const Thread &Party = Q.SameBlockThread.thread();
  const Expr Made = Barrier.Arrived.inAll(K, Party);
  if (!Made)
    return false;
  for (const auto &[At, When] : Barrier.Waits) {
    const Event Now = Q.First.at(*At), There = Now.by(Party);
    const Expr Phase = Barrier.completed(Now);
    const Expr Stuck =
        Now.happens() & When & withinQuotients(Made, Now.counters()) &
        (Barrier.Short ? ge0(Phase) & ~There.happens() : There(Barrier.Party) & le(Made, Phase));
    Result.Hangs.push_back({Stuck, Now, There});
  }
  return true;
}

bool Counting::fail(const Step &At, llvm::StringRef Reason) {
  Result.Obstacles.emplace(At.Site, Reason);
  return false;
}

bool Counting::doubtUnless(llvm::function_ref<bool(PhasedBarrier &)> Passes) {
  const size_t Before = Counted.size();
  for (auto Next = Counted.begin(); Next != Counted.end();)
    if (const auto Barrier = Next++; !Passes(*Barrier))
      Result.Doubted.splice(Result.Doubted.end(), Counted, Barrier);
  return Counted.size() < Before;
}

/// The checks that need no other barrier.
bool Counting::holdsAlone(PhasedBarrier &Barrier) {
  for (const Use &Arrival : Barrier.Arrivals)
    if (!keepsItsId(Barrier, Arrival))
      return fail(*Arrival.At, "a named barrier whose id a barrier of the whole block also uses");
  if (Barrier.Waits.empty())
    return false;
  if (const Access *Write = Barrier.In ? overwrites(Barrier) : nullptr)
    return fail(*Write, "a write that may destroy an mbarrier which is in use");
  const Sync &Wait = *Barrier.Waits.front().At;
  if (!countParties(Barrier)) {
    if (Barrier.Short && waitsInOrder(Barrier))
      addShortageHangs(Barrier);
    return fail(Wait,
                K.Shape.blockSize().isConst()
                    ? "a barrier whose count is not that of the threads which can arrive at it"
                    : "a barrier that counts threads, in a block of open size");
  }
  if (!Barrier.In)
    addWarpHangs(Barrier);
  return waitsInOrder(Barrier) || fail(Wait, "a wait whose phase is not followed");
}

PhaseCounts Counting::run() {
  // A step that is not followed may be about any barrier in its object, or any named one.
  llvm::SmallPtrSet<const Object *, 2> Lost;
  for (const Sync &S : K.Syncs)
    if ((isNamed(S) || S.At.In) && !Lost.contains(S.At.In) && !collect(S)) {
      fail(S, "a barrier whose identity or count is not followed");
      Lost.insert(S.At.In);
    }
  const bool AllLost = llvm::any_of(Lost, [](const Object *In) { return In && In->Untraced; });
  doubtUnless([&](PhasedBarrier &Barrier) {
    return !AllLost && !Lost.contains(Barrier.In) && holdsAlone(Barrier);
  });
  const auto ArrivesOnce = [&](const PhasedBarrier &Barrier) {
    return llvm::all_of(Barrier.Arrivals, [&](const Use &Arrival) {
      return arrivesOnce(Barrier, Arrival) ||
             fail(*Arrival.At, "an arrival that may fall into the phase of the one before it");
    });
  };
  bool Dropped = doubtUnless([&](PhasedBarrier &Barrier) {
    return ArrivesOnce(Barrier) &&
           (addShortageHangs(Barrier) ||
            fail(*Barrier.Waits.front().At, "a barrier whose arrivals could not be counted"));
  });
  // One barrier's proof may have leaned on another that has failed since.
  while (Dropped)
    Dropped = doubtUnless(ArrivesOnce);
  return std::move(Result);
}

} // namespace

Expr PhasedBarrier::completed(const Event &At) const {
  const Expr Count = Waited.before(At);
  return Count ? Count - Skipped : Count;
}

PhaseCounts countPhases(Queries &Q) { return Counting(Q).run(); }

} // namespace gpurace::analysis
