#include "analysis/happens-before/PhaseCounts.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace gpurace::analysis {
using namespace ir;
using Kind = Sync::Kind;

namespace {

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
  Counting(Queries &Q, Barriers &Groups) : Q(Q), K(Q.K), Groups(Groups) {}

  PhaseCounts run();

private:
  using Use = PhasedBarrier::Use;

  bool keepsItsId(const PhasedBarrier &Barrier, const Use &Arrival);

  void addWarpHangs(const PhasedBarrier &Barrier);
  bool waitsInOrder(PhasedBarrier &Barrier);
  bool comesInTurn(const PhasedBarrier &Barrier, const Use &Signal);
  bool isAnswered(const PhasedBarrier &Barrier, const PhasedBarrier &Other, const Event &Now,
                  Expr Unsure, Expr Needed);
  bool addShortageHangs(const PhasedBarrier &Barrier);
  bool holdsAlone(PhasedBarrier &Barrier);
  bool fail(const Step &At, llvm::StringRef Reason);
  void suspect(const PhasedBarrier &Barrier, const GuardedEvent &Cause);
  /// Sets aside the barriers that fail a test. True if there were any.
  bool doubtUnless(llvm::function_ref<bool(PhasedBarrier &)> Passes);

  Queries &Q;
  const Kernel &K;
  Barriers &Groups;
  PhaseCounts Result;
  std::list<PhasedBarrier> &Counted = Result.Counted;
};

/// `__syncthreads` is barrier 0, so a thread that came to it in the middle of a phase of that id
/// would be counted there. The arrival must follow it, or its phase must have been waited for.
bool Counting::keepsItsId(const PhasedBarrier &Barrier, const Use &Arrival) {
  const Event Now = Q.First.at(*Arrival.At);
  return llvm::all_of(K.Syncs, [&](const Sync &S) {
    const Expr Same = inRange(S.Operand ? S.Operand : Q.C.constant(0),
                              {Barrier.Key, Barrier.Key + Barrier.Stride * (Barrier.Stages - 1)});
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

/// A warp arrives at a named barrier only when each of its lanes has come or has left the kernel.
void Counting::addWarpHangs(const PhasedBarrier &Barrier) {
  for (const auto &[At, When, Phase] : Barrier.Arrivals) {
    const Event Now = Q.First.at(*At), There = Now.by(Q.SameBlockThread.thread());
    const Expr Apart = Now.happens() & When & Q.Grid.sameWarp(Now.thread(), There.thread()) &
                       ~There(Barrier.Party);
    if (Q.Solver.refutes(Apart))
      continue;
    Result.SplitWarps.push_back({Apart & ~There(At->Left), Now, There});
    // On its way out, a lane may wait for what only this barrier lets happen.
    for (const Sync &S : K.Syncs)
      if (llvm::is_contained({Kind::Named, Kind::MBarrierWait, Kind::MBarrierWaitParity}, S.Is) &&
          !At->Left.isFalse()) {
        const Event Held = Q.SameBlockThread.at(S);
        Result.Suspects.push_back({Apart & There(At->Left) & Held.happens(), Held, Now});
      }
  }
}

/// A thread's n-th wait is for phase n. With a token, it may be for a later one.
bool Counting::waitsInOrder(PhasedBarrier &Barrier) {
  const auto InOrder = [&](Use &Wait) {
    const Event Now = Q.First.at(*Wait.At);
    const Expr Phase = Wait.Phase = Barrier.completed(Now);
    if (!Phase)
      return false;
    Expr Right = Q.C.truth(false);
    if (Wait.At->Is == Kind::MBarrierWaitParity)
      Right = eq(mod(Wait.At->Operand, 2), mod(div(Phase, Barrier.Stages), 2));
    for (const auto &[At, When, Own] : Barrier.Arrivals)
      if (At == Wait.At || (Wait.At->Is == Kind::MBarrierWait && At->Operand &&
                            assuming(At->Guard, Wait.At->Operand) == At->Operand &&
                            commonDepth(*At, *Wait.At) == nest(At->In).size())) {
        Right |= At->Guard & When & (Barrier.Stages == 1 ? ge(Own, Phase) : eq(Own, Phase));
        Wait.Phase = ite(At->Guard & When, Own, Wait.Phase);
      }
    const Expr Made = Now.happens() & Wait.When;
    if (Wait.Phase != Phase && Q.impossible(Made & ~eq(Wait.Phase, Phase), Now))
      Wait.Phase = Phase;
    return Q.impossible(Made & ~Right, Now);
  };
  for (Barrier.Skipped = 0; Barrier.Skipped <= Barrier.Stages; Barrier.Skipped += Barrier.Stages)
    if (llvm::all_of(Barrier.Waits, InOrder))
      return true;
  Barrier.Skipped = 0;
  return false;
}

/// Whether the last phase of `Other` that the thread has waited for needed a signal from a thread
/// which had waited for `Needed` phases of `Barrier`.
bool Counting::isAnswered(const PhasedBarrier &Barrier, const PhasedBarrier &Other,
                          const Event &Now, Expr Unsure, Expr Needed) {
  const auto AllKnow = [&](llvm::ArrayRef<Use> Replies, const Thread &By) {
    // A barrier with no owner is that of the thread's own block.
    if ((!Barrier.Owner || !Other.Owner) &&
        !Q.impossible(Unsure & ~Q.Grid.sameBlock(By, Now.thread()), Now))
      return false;
    const SymbolicThread AnyIteration(K, false, false);
    return llvm::all_of(Replies, [&](const Use &Reply) {
      const Event Then = AnyIteration.at(*Reply.At).by(By);
      const Expr Waited = Barrier.completed(Then);
      return Waited &&
             Q.impossible(Unsure & Then.happens() & Then(Reply.When) &
                              eq(Then(Reply.Phase) + 1, Other.completed(Now)) & lt(Waited, Needed),
                          {Now, Then});
    });
  };
  for (const Thread &Member : llvm::concat<const Thread>(Other.Members, Barrier.Waiters))
    if (Q.Grid.of(Member, Other.Party).isTrue() && AllKnow(Other.Arrivals, Member))
      return true;
  return llvm::any_of(Other.Senders,
                      [&](const Thread &Sender) { return AllKnow(Other.Transfers, Sender); });
}

/// The stage's phase before that of an arrival, an expectation or a copy is over. The thread has
/// waited for it, or for a phase of another barrier that some party signals only after such a wait.
bool Counting::comesInTurn(const PhasedBarrier &Barrier, const Use &Signal) {
  const Event Now = Q.First.at(*Signal.At);
  const Expr Needed = Signal.Phase - Barrier.Stages + 1, Known = Barrier.completed(Now);
  if (!Known)
    return false;
  Expr Unsure = Now.happens() & Signal.When & ge(Needed, 1) & lt(Known, Needed);
  if (Q.impossible(Unsure, Now))
    return true;
  for (const PhasedBarrier &Other : Counted) {
    const Expr Seen = Other.completed(Now);
    if (&Other == &Barrier || !Seen ||
        Q.Solver.refutes(Unsure & ge(Seen, 1), solver::Effort::Brief) ||
        !isAnswered(Barrier, Other, Now, Unsure & ge(Seen, 1), Needed))
      continue;
    Unsure &= lt(Seen, 1);
    if (Q.impossible(Unsure, Now))
      return true;
  }
  suspect(Barrier, {Unsure, Now});
  return false;
}

/// Every party must make as many arrivals as any thread waits for. False if that has no formula.
bool Counting::addShortageHangs(const PhasedBarrier &Barrier) {
  const Thread &Party = (Barrier.Owner ? Q.AnyThread : Q.SameBlockThread).thread();
  const Expr Made = Barrier.Arrived.inAll(K, Party);
  if (!Made)
    return false;
  for (const auto &[At, When, Phase] : Barrier.Waits) {
    const Event Now = Q.First.at(*At), There = Now.by(Party);
    const Expr Stuck = Now.happens() & When & withinQuotients(Made, Now.counters()) &
                       Q.Grid.sameCluster(Now.thread(), Party) & ge0(Phase) &
                       (Barrier.Short ? Q.C.truth(true) : There(Barrier.Party) & le(Made, Phase));
    Result.Shortages.push_back({Stuck, Now, There});
  }
  return true;
}

void Counting::suspect(const PhasedBarrier &Barrier, const GuardedEvent &Cause) {
  for (const Use &Wait : Barrier.Waits) {
    const Event Here = Q.SameBlockThread.at(*Wait.At);
    Result.Suspects.push_back({Here.happens() & Cause.At.happens() & Cause.When, Here, Cause.At});
  }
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
  if (const Access *Write = Barrier.In ? overwrites(Q, Groups, Barrier) : nullptr)
    return fail(*Write, "a write that may destroy an mbarrier which is in use");
  const Sync &Wait = *Barrier.Waits.front().At;
  const auto Doubt = [&](llvm::StringRef Reason) {
    suspect(Barrier, {Q.C.truth(true), Q.First.at(Wait)});
    return fail(Wait, Reason);
  };
  if (const auto Early = Barrier.In ? missesSetup(Q, Groups, Barrier) : std::nullopt) {
    suspect(Barrier, *Early);
    return fail(Wait, "an mbarrier that may not be set up before its use");
  }
  for (Use &Arrival : Barrier.Arrivals) {
    Arrival.Phase = Barrier.Arrived.before(Q.First.at(*Arrival.At));
    if (!Arrival.Phase)
      return Doubt("a barrier whose arrivals could not be counted");
  }
  if (!countParties(Q, Barrier)) {
    if (Barrier.Short && waitsInOrder(Barrier))
      addShortageHangs(Barrier);
    return Doubt(K.Shape.blockSize().isConst()
                     ? "a barrier whose count is not that of the threads which can arrive at it"
                     : "a barrier that counts threads, in a block of open size");
  }
  if (!Barrier.In)
    addWarpHangs(Barrier);
  if (!waitsInOrder(Barrier))
    return Doubt("a wait whose phase is not followed");
  if (const std::optional<GuardedEvent> Differs = balanceBytes(Q, Barrier)) {
    suspect(Barrier, *Differs);
    return fail(Differs->At.step(), "a phase that may not get just the bytes that it expects");
  }
  return true;
}

PhaseCounts Counting::run() {
  // A step that is not followed may be about any barrier in its object, or any named one.
  std::vector<const Sync *> Unfollowed;
  Counted = findBarriers(Q, Unfollowed);
  llvm::SmallPtrSet<const Object *, 2> Lost;
  for (const Sync *S : Unfollowed)
    if (Lost.insert(S->At.In).second)
      fail(*S, "a barrier whose identity or count is not followed");
  const bool AllLost = llvm::any_of(Lost, [](const Object *In) { return In && In->Untraced; });
  doubtUnless([&](PhasedBarrier &Barrier) {
    return !AllLost && !Lost.contains(Barrier.In) && holdsAlone(Barrier);
  });
  const auto InTurn = [&](const PhasedBarrier &Barrier) {
    return llvm::all_of(
        llvm::concat<const Use>(Barrier.Arrivals, Barrier.Expects, Barrier.Transfers),
        [&](const Use &Signal) {
          return comesInTurn(Barrier, Signal) ||
                 fail(*Signal.At,
                      Signal.At->Is == Kind::Transfer || Signal.At->Is == Kind::MBarrierExpect
                          ? "bytes that may fall into the phase before their own"
                          : "an arrival that may fall into the phase of the one before it");
        });
  };
  bool Dropped = doubtUnless([&](PhasedBarrier &Barrier) {
    return InTurn(Barrier) &&
           (addShortageHangs(Barrier) ||
            fail(*Barrier.Waits.front().At, "a barrier whose arrivals could not be counted"));
  });
  // One barrier's proof may have leaned on another that has failed since.
  while (Dropped)
    Dropped = doubtUnless(InTurn);
  return std::move(Result);
}

} // namespace

PhaseCounts countPhases(Queries &Q, Barriers &Groups) { return Counting(Q, Groups).run(); }

} // namespace gpurace::analysis
