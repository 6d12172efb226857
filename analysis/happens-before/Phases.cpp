#include "analysis/happens-before/Phases.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

/// The next arrival of the earlier event's own thread is in a phase that `Later` has waited for.
Expr Phases::arrivesInTime(const PhasedBarrier &Barrier, const Event &Earlier,
                           const Event &Later) const {
  if (!Barrier.Party || Barrier.Arrived.empty() || !Barrier.Acquires)
    return Q.C.truth(false);
  const Expr Next = Barrier.Arrived.before(Earlier), Over = Barrier.completed(Later);
  if (!Next || !Over)
    return Q.C.truth(false);
  // An arrival of a thread's copies covers them at its own barrier, and at no other.
  Expr Covers = Barrier.Releases;
  for (const Sync &S : Q.K.Syncs)
    if (&S == &Earlier.step() && S.Is == Sync::Kind::CopyArrive) {
      const auto *Own = llvm::find_if(Barrier.Copies, [&](auto &Each) { return Each.At == &S; });
      Covers = Own == Barrier.Copies.end() ? Q.C.truth(false) : Own->When;
    }
  return Earlier(Barrier.Party & Covers) & lt(Next, Over);
}

/// Every party arrived in the last phase that `Later` has waited for. Whichever step and iteration
/// that arrival of some party was, the origin happened before it.
Expr Phases::throughParty(const PhasedBarrier &Barrier, PathSearch &From, const Event &Later) {
  Expr Any = Q.C.truth(false);
  const Expr Over = Barrier.completed(Later);
  if (!Over || !Barrier.Acquires || ge(Over, 1).isFalse())
    return Any;
  for (const Thread &Party : Leaders.acquirers(Later.thread())) {
    Expr All = ge(Over, 1) & Q.Grid.of(Party, Barrier.Party & Barrier.Releases) &
               Q.Grid.exists(Party, Later.thread());
    const SymbolicThread AnyIteration(Q.K, false, false);
    for (const auto &[At, When] : Barrier.Arrivals) {
      const Event Arrival = AnyIteration.at(*At).by(Party);
      const Expr Made = Arrival.happens() & Arrival(When);
      if (All.isFalse() || Made.isFalse())
        continue;
      const Expr Phase = Barrier.Arrived.before(Arrival);
      All &= Phase && From.spend() ? implies(Made & eq(Phase + 1, Over), From.byRule(Arrival))
                                   : Q.C.truth(false);
    }
    Any |= All;
  }
  return Any;
}

Expr Phases::orders(PathSearch &From, const Destination &To) {
  llvm::SmallVector<Expr, 8> Ways;
  for (const auto &[When, At] : From.frontier()) {
    llvm::SmallVector<Expr, 8> InTime;
    for (const PhasedBarrier &Barrier : Counts.Counted)
      InTime.push_back(arrivesInTime(Barrier, At, To.At));
    Ways.push_back(When & Q.Grid.sameBlock(At.thread(), To.At.thread()) & anyOf(Q.C, InTime));
  }
  for (const PhasedBarrier &Barrier : Counts.Counted)
    Ways.push_back(From.hop([&] { return throughParty(Barrier, From, To.At); }));
  return anyOf(Q.C, Ways);
}

Expr Phases::mayOrder(const Event &A, const Event &B) const {
  Expr Any = Q.C.truth(false);
  for (const PhasedBarrier &Barrier : Counts.Doubted)
    Any |= arrivesInTime(Barrier, A, B) | arrivesInTime(Barrier, B, A);
  return Any & Q.Grid.sameBlock(A.thread(), B.thread());
}

} // namespace gpurace::analysis
