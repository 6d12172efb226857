#include "analysis/happens-before/Phases.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

namespace {

template <typename Kind> const Kind *among(const std::vector<Kind> &All, const Event &At) {
  const auto Found = llvm::partition_point(
      All, [&](const Kind &Each) { return std::less<const Step *>()(&Each, &At.step()); });
  return Found != All.end() && &*Found == &At.step() ? &*Found : nullptr;
}

/// A path from a wait is to show only that the wait is over, so it needs to order no memory.
bool isWait(const Kernel &K, const Event &Origin) {
  const Sync *S = among(K.Syncs, Origin);
  return S && (S->Is == Sync::Kind::MBarrierWait || S->Is == Sync::Kind::MBarrierWaitParity);
}

const PhasedBarrier::Use *useOf(llvm::ArrayRef<PhasedBarrier::Use> Uses, const Sync *Step) {
  const auto *Found = llvm::find_if(Uses, [&](const auto &Each) { return Each.At == Step; });
  return Found == Uses.end() ? nullptr : Found;
}

} // namespace

/// That two threads mean the same barrier, and its scopes pass the origin on between them. A plain
/// write needs both sides to have the cluster's. A read or a copy has ended by the time of a
/// release of any scope, which is all that a consumer needs to free a stage in another block.
Expr Phases::passesOn(const PhasedBarrier &Barrier, const Event &Origin, const Thread &From,
                      const Thread &To) const {
  const Access *Made = among(Q.K.Accesses, Origin);
  const bool HasEnded =
      Made ? !Made->Writes || Made->Completes != Queue::Copies : isWait(Q.K, Origin);
  const bool IsWide =
      llvm::all_of(llvm::concat<const PhasedBarrier::Use>(Barrier.Arrivals, Barrier.Waits),
                   [&](const PhasedBarrier::Use &Each) {
                     return Each.At->Reach >= Scope::Cluster ||
                            (Each.At->Is == Sync::Kind::MBarrierArrive && !Each.At->At.Owner);
                   });
  return Barrier.Owner && (HasEnded || IsWide) ? Q.Grid.sameCluster(From, To)
                                               : Q.Grid.sameBlock(From, To);
}

/// The next arrival of the earlier event's own thread is in a phase that `Later` has waited for.
/// For a copy, that goes for its bytes.
Expr Phases::arrivesInTime(const PhasedBarrier &Barrier, const Event &Earlier, const Event &Later,
                           bool OfMemory) const {
  const Expr No = Q.C.truth(false);
  const Expr Over =
      Barrier.Party && (Barrier.Acquires || !OfMemory) ? Barrier.completed(Later) : Expr();
  if (!Over || Barrier.Arrived.empty())
    return No;
  const Sync *Signal = among(Q.K.Syncs, Earlier);
  if (Signal && Signal->Is == Sync::Kind::Transfer) {
    const PhasedBarrier::Use *Own = useOf(Barrier.Transfers, Signal);
    return Own && Own->Phase ? Earlier(Own->When) & lt(Earlier(Own->Phase), Over) : No;
  }
  // An arrival of a thread's copies covers them at its own barrier, and at no other.
  Expr Covers = OfMemory ? Barrier.Releases : ~No;
  if (Signal && Signal->Is == Sync::Kind::CopyArrive) {
    const PhasedBarrier::Use *Own = useOf(Barrier.Copies, Signal);
    Covers = Own ? Own->When : No;
  }
  const Expr Next = Barrier.Arrived.before(Earlier);
  return Next ? Earlier(Barrier.Party & Covers) & lt(Next, Over) : No;
}

/// Every party arrived in the last phase that `Later` has waited for. Whichever step and iteration
/// that arrival of some party was, the origin happened before it.
Expr Phases::throughParty(const PhasedBarrier &Barrier, PathSearch &From, const Event &Later) {
  Expr Any = Q.C.truth(false);
  const Expr Over = Barrier.completed(Later);
  const bool OfMemory = !isWait(Q.K, From.origin());
  if (!Over || (OfMemory && !Barrier.Acquires) || assuming(Later.happens(), ge(Over, 1)).isFalse())
    return Any;
  llvm::SmallVector<std::pair<Thread, Expr>, 4> Parties;
  for (const Thread &Member : Barrier.Members)
    Parties.emplace_back(Q.Grid.relativeTo(Later.thread(), Member), Q.C.truth(true));
  for (const Thread &Party : Leaders.acquirers(Later.thread()))
    if (!llvm::is_contained(llvm::make_first_range(Parties), Party))
      Parties.emplace_back(Party, Q.Grid.exists(Party, Later.thread()));
  for (const auto &[Party, Exists] : Parties) {
    Expr All = ge(Over, 1) &
               Q.Grid.of(Party, OfMemory ? Barrier.Party & Barrier.Releases : Barrier.Party) &
               Exists & passesOn(Barrier, From.origin(), Party, Later.thread());
    const SymbolicThread AnyIteration(Q.K, false, false);
    for (const auto &[At, When, Phase] : Barrier.Arrivals) {
      const Event Arrival = AnyIteration.at(*At).by(Party);
      const Expr Made = Arrival.happens() & Arrival(When);
      if (All.isFalse() || Made.isFalse())
        continue;
      All &= From.spend() ? implies(Made & eq(Arrival(Phase) + 1, Over), From.byRule(Arrival))
                          : Q.C.truth(false);
    }
    Any |= All;
  }
  return Any;
}

Expr Phases::orders(PathSearch &From, const Destination &To) {
  llvm::SmallVector<Expr, 8> Ways;
  const bool OfMemory = !isWait(Q.K, From.origin());
  const unsigned GroupSize = Q.K.Shape.Machine.warpgroupSize();
  for (const auto &[When, At] : From.frontier())
    for (const PhasedBarrier &Barrier : Counts.Counted) {
      Expr InTime = arrivesInTime(Barrier, At, To.At, OfMemory);
      // After the wait for a `wgmma`, any thread can arrive for the whole warpgroup.
      const Sync *Wait = among(Q.K.Syncs, At);
      llvm::SmallVector<Expr, 2> Tried;
      if (Wait && Wait->Is == Sync::Kind::CopyWait && Wait->Of == Queue::Matrices &&
          !entails(Wait->Guard, Barrier.Party))
        for (const Thread &Member : Barrier.Members) {
          const Expr Place = mod(Q.Grid.rank(Member), GroupSize);
          if (llvm::is_contained(Tried, Place))
            continue;
          Tried.push_back(Place);
          const Expr Rank = div(Q.Grid.rank(At.thread()), GroupSize) * GroupSize + Place;
          InTime |=
              arrivesInTime(Barrier, At.by(Q.Grid.withRank(At.thread(), Rank)), To.At, OfMemory);
        }
      Ways.push_back(When & InTime & passesOn(Barrier, From.origin(), At.thread(), To.At.thread()));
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
