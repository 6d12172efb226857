// The check that each phase which a thread waits for completes. Three things can keep it from that:
// a party that makes too few arrivals, a cycle of waits, and a thread that looks so late that the
// parity has flipped back. Where a barrier's phases could not be counted, a run is tried instead.
#include "analysis/checks/Hangs.h"
#include "support/Budgets.h"
#include "support/DescribeBudget.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;
using Kind = Sync::Kind;
using Use = PhasedBarrier::Use;

namespace {

bool waitsForGroup(const Sync &S) {
  return (isBarrier(S) && S.Is != Kind::ClusterArrive && !S.Converged) ||
         (S.Is == Kind::Collective && !S.Converged);
}

bool mayBlock(const Sync &S) {
  return waitsForGroup(S) ||
         llvm::is_contained({Kind::Named, Kind::MBarrierWait, Kind::MBarrierWaitParity}, S.Is);
}

/// A wait by parity must come before the stage's next phase is over.
void checkLateWait(const CheckContext &In, const PhasedBarrier &Barrier, const Use &Wait) {
  Queries &Q = In.Q;
  const Event Now = Q.First.at(*Wait.At);
  const Expr Next = Wait.Phase + Barrier.Stages, Own = Barrier.Arrived.before(Now);
  Expr Late = Now.happens() & Wait.When;
  if (Own)
    Late &= ~(Barrier.Party & le(Own, Next));
  if (Q.impossible(Late, Now))
    return;
  const SymbolicThread AnyIteration(In.K, false, false);
  // The phase needs each of these signals, so it is enough that one kind always follows the wait.
  const auto Overtakes = [&](const Use &Signal, const Thread &By, unsigned Hops) {
    const Event Then = AnyIteration.at(*Signal.At).by(By);
    const Expr Made = Late & Then.happens() & Then(Signal.When) & eq(Then(Signal.Phase), Next);
    return PhaseCounts::Hang{Made.isFalse() ? Made : Made & ~In.Order.hasPassed(Now, Then, Hops),
                             Now, Then};
  };
  std::optional<PhaseCounts::Hang> First;
  const auto AllFollow = [&](llvm::ArrayRef<Use> Signals, const Thread &By, unsigned Hops) {
    return llvm::all_of(Signals, [&](const Use &Signal) {
      const PhaseCounts::Hang Found = Overtakes(Signal, By, Hops);
      if (Q.impossible(Found.Collision, {Now, Found.Instead}))
        return true;
      First = First.value_or(Found);
      return false;
    });
  };
  for (unsigned Hops = 0; Hops < budget::Hops; ++Hops) {
    for (const Thread &Member : Barrier.Members)
      if (Q.Grid.of(Member, Barrier.Party).isTrue() && AllFollow(Barrier.Arrivals, Member, Hops))
        return;
    for (const Thread &Sender : Barrier.Senders)
      if (AllFollow(Barrier.Transfers, Sender, Hops))
        return;
  }
  offerDeadlock(In, First.value_or(PhaseCounts::Hang{Late, Now, Now}));
}

/// If threads are stuck, take for each barrier the thread that waits for its earliest phase. Some
/// thread owes that phase a signal, and is stuck itself, or held at a sync by one that is. So there
/// is a cycle in which no barrier occurs twice, and these are few enough to try them all.
class Cycles {
public:
  explicit Cycles(const CheckContext &In) : In(In), Q(In.Q), K(In.K) {
    for (const PhasedBarrier &Each : In.Order.phases().counts().Counted)
      for (const Use &Wait : Each.Waits)
        Waits.push_back({&Each, &Wait});
    // A barrier of the cluster or the grid can carry a wait to another block.
    Wide = In.Order.phases().spansCluster() || llvm::any_of(K.Syncs, isWide);
  }

  void run() {
    if (allLeadBack())
      return;
    for (size_t First = 0; First < Waits.size(); ++First) {
      Path = {{Waits[First], Q.First.at(*Waits[First].At->At)}};
      if (!extend(First, isStuck(Path[0])))
        return;
    }
  }

private:
  struct Waiting {
    const PhasedBarrier *On;
    const Use *At;
  };
  struct Link : Waiting {
    Event Here;
    Expr phase() const { return Here(At->Phase); }
  };

  const SymbolicThread &thread(size_t Number) {
    while (Threads.size() <= Number)
      Threads.emplace_back(K, true, Wide);
    return Threads[Number];
  }

  Expr isStuck(const Link &Each) const {
    const bool InGrid = llvm::any_of(K.Syncs, [](const Sync &S) { return S.Is == Kind::Grid; });
    return Each.Here.happens() & Each.Here(Each.At->When) & ge0(Each.phase()) &
           Q.Grid.exists(Each.Here.thread()) &
           (InGrid ? Q.C.truth(true) : Q.Grid.sameCluster(Each.Here.thread(), Q.First.thread()));
  }

  /// Whether a copy may be held up although its thread owes no arrival.
  bool standsApart(const PhasedBarrier &Barrier, const Use &Copy) const {
    return llvm::none_of(Barrier.Expects, [&](const Use &Expect) {
      return Expect.Phase == Copy.Phase &&
             entails(Copy.At->Guard & Copy.When, Expect.At->Guard & Expect.When) &&
             llvm::none_of(K.Syncs, [&](const Sync &S) {
               return mayBlock(S) && S.Position > Expect.At->Position &&
                      (S.Position < Copy.At->Position ||
                       commonDepth(S, *Copy.At) > nest(Expect.At->In).size());
             });
    });
  }

  /// That the thread at `Here` has not yet given a phase all that it has to.
  Expr owes(const Event &Here, const Link &To) const {
    const PhasedBarrier &Barrier = *To.On;
    Expr Made = Barrier.Arrived.before(Here);
    for (const Use &Own : Barrier.Arrivals)
      if (Made && Own.At == &Here.step())
        Made = Made + toInteger(Here(Own.When));
    Expr Owes = Here(Barrier.Party) & (Made ? le(Made, To.phase()) : Q.C.truth(true));
    for (const Use &Copy : Barrier.Transfers)
      if (standsApart(Barrier, Copy)) {
        const Event Later = SymbolicThread(K, false, false).at(*Copy.At).by(Here.thread());
        Owes |= Later.happens() & Later(Copy.When) & sequencedBefore(Here, Later) &
                le(Later(Copy.Phase), To.phase());
      }
    // Each cluster has its own copy of the barrier. A debtor at the grid's sync is also held up by
    // the waiter itself, so some cycle stays within one cluster.
    return Owes & Q.Grid.sameCluster(Here.thread(), To.Here.thread());
  }

  /// The same of a thread that waits at a barrier or a collective for the one that is stuck.
  Expr holdsUpDebtor(const Link &Stuck, const Link &To) {
    Expr Any = Q.C.truth(false);
    const SymbolicThread Other(K, true, Wide);
    const Event Along = Stuck.Here.by(Other.thread());
    // A thread that made the same wait would not have got past it.
    const Expr Alike = Along.happens() & Along(Stuck.At->When) &
                       eq(Along(Stuck.At->Phase), Stuck.phase()) &
                       Q.Grid.sameBlock(Along.thread(), Stuck.Here.thread());
    for (const Sync &S : K.Syncs) {
      if (!waitsForGroup(S))
        continue;
      const Event Held = Other.at(S);
      const bool OfLanes = S.Is != Kind::Block && !isWide(S);
      // Lanes may wait for each other through several masks, and by count from different calls.
      const Expr Together = OfLanes
                                ? Q.Grid.sameWarp(Held.thread(), Stuck.Here.thread(), lanesOf(K, S))
                                : inGroup(Q, Held, Stuck.Here.thread());
      const bool ByCall =
          Q.impossible(mismatch(Q, Held, Held.by(Stuck.Here.thread())), {Held, Stuck.Here});
      const Expr Behind = ByCall || !OfLanes ? sequencedBefore(Stuck.Here, Held) : Q.C.truth(true);
      const Expr Holds = Q.Grid.exists(Other.thread()) & ~(Alike & sequencedBefore(Along, Held)) &
                         Held.happens() & Together & Behind;
      if (!Q.Solver.refutes(Holds & Stuck.Here.happens() & Stuck.Here(Stuck.At->When),
                            solver::Effort::Brief))
        Any |= Holds & owes(Held, To);
    }
    return Any;
  }

  Expr blocks(const Link &Stuck, const Link &To) {
    return owes(Stuck.Here, To) | holdsUpDebtor(Stuck, To);
  }

  /// Whether a thread only ever waits for those that are earlier in the program, as where all run
  /// the same loop. That needs no search, which matters when there are many barriers.
  bool allLeadBack() {
    if (Waits.size() <= budget::Relays)
      return false;
    for (const Waiting &Each : Waits)
      for (const Waiting &Other : Waits) {
        const Link To{Each, Q.First.at(*Each.At->At)}, Stuck{Other, thread(0).at(*Other.At->At)};
        if (!Q.Solver.refutes(isStuck(To) & isStuck(Stuck) & blocks(Stuck, To) &
                                  ~sequencedBefore(Stuck.Here, To.Here),
                              solver::Effort::Brief))
          return false;
      }
    return true;
  }

  /// Tries each way to go on from the path, whose first wait is the one that is listed first. False
  /// once there is something to report.
  bool extend(size_t First, Expr Holds) {
    if (Q.C.Budgets.exceeds(++Tried, budget::WaitChains)) {
      In.Sink.stopped(Path[0].Here.step().Site, describe(budget::WaitChains));
      return false;
    }
    llvm::SmallVector<Event, 4> Events;
    for (const Link &Each : Path)
      Events.push_back(Each.Here);
    if (const Expr Closed = Holds & blocks(Path.front(), Path.back());
        !Q.impossible(Closed, Events) && offerDeadlock(In, {Closed, Events.front(), Events.back()}))
      return false;
    for (const Waiting &Next : llvm::drop_begin(Waits, First)) {
      if (llvm::any_of(Path, [&](const Link &Each) { return Each.On == Next.On; }))
        continue;
      const Link Stuck{Next, thread(Path.size()).at(*Next.At->At)};
      const Expr Longer = Holds & isStuck(Stuck) & blocks(Stuck, Path.back());
      if (Q.Solver.refutes(Longer, solver::Effort::Brief))
        continue;
      Path.push_back(Stuck);
      const bool IsClear = extend(First, Longer);
      Path.pop_back();
      if (!IsClear)
        return false;
    }
    return true;
  }

  const CheckContext &In;
  Queries &Q;
  const Kernel &K;
  std::vector<Waiting> Waits;
  bool Wide = false;
  std::deque<SymbolicThread> Threads;
  llvm::SmallVector<Link, 4> Path;
  unsigned Tried = 0;
};

} // namespace

void checks::deadlock(const CheckContext &In) {
  const PhaseCounts &Phases = In.Order.phases().counts();
  for (const PhaseCounts::Hang &Each : Phases.Shortages)
    if (Each.Here.as<Sync>().At.In)
      offerDeadlock(In, Each);
  for (const PhaseCounts::Hang &Each : Phases.Suspects)
    offerDeadlock(In, Each);
  Cycles(In).run();
  // A barrier that is not counted may be what keeps a wait in time.
  if (Phases.Obstacles.empty())
    for (const PhasedBarrier &Barrier : Phases.Counted)
      for (const Use &Wait : Barrier.Waits)
        if (Barrier.In)
          checkLateWait(In, Barrier, Wait);
}

} // namespace gpurace::analysis
