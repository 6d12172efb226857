#include "analysis/happens-before/Barriers.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;
using Kind = Sync::Kind;

Barriers::Barriers(Queries &Q, SpaceSet Spaces) : Q(Q), K(Q.K), WarpSyncs(countWarpSyncs()) {
  for (const Sync &S : K.Syncs) {
    const Sync *Arrival = S.Is == Kind::ClusterWait ? arrivalFor(S) : nullptr;
    if (Arrival && !Arrival->Releases)
      Relaxed.push_back(&S);
    if (S.Is == Kind::SetupFence ||
        (S.Is == Kind::Fence && S.Releases && S.Reach >= Scope::Cluster))
      Fences.push_back(&S);
    const bool Wide = S.Is == Kind::Grid || (Arrival && Arrival->Releases);
    if (!includes(S.Orders, Spaces) ||
        (!Wide && S.Is != Kind::Block && (S.Is != Kind::Warp || S.Converged || WarpSyncs)))
      continue;
    const Event Here = Q.First.at(S);
    const Event There = Here.by((Wide ? Q.AnyThread : Q.SameBlockThread).thread());
    if (!Q.impossible(mismatch(Q, Here, There), {Here, There}))
      MissedByExits.insert(&S);
    Ordering[false].push_back(&S);
    if (Wide)
      Ordering[true].push_back(&S);
  }
}

/// Syncs of a whole warp meet in the order that they come, from whichever call. Nothing where each
/// call is reached by all lanes, since that is simpler, or where the lanes may fall out of step.
std::optional<ExecutionCount> Barriers::countWarpSyncs() {
  if (K.Shape.Machine.LanesMeetByCall)
    return std::nullopt;
  ExecutionCount Count;
  bool ByCall = true;
  for (const Sync &S : K.Syncs) {
    if (S.Is != Kind::Warp || S.Converged)
      continue;
    if (!S.Operand.isConst(K.Shape.Machine.fullMask()) || S.Orders != AllSpaces || S.NonUniform)
      return std::nullopt;
    const Event Here = Q.First.at(S), There = Here.by(Q.SameBlockThread.thread());
    ByCall = ByCall && Q.impossible(mismatch(Q, Here, There), {Here, There});
    Count.add(S, Q.C.truth(true));
  }
  if (ByCall)
    return std::nullopt;
  // The counts must agree at the end, and wherever else the lanes wait for each other.
  const Thread &A = Q.First.thread(), &B = Q.SameBlockThread.thread();
  const Step End{.Position = ~0U, .Guard = Q.C.truth(true)};
  llvm::SmallVector<const Step *, 8> Points{&End};
  for (const Sync &S : K.Syncs)
    if (S.Is == Kind::Warp ? S.Converged
                           : isBarrier(S) || S.Is == Kind::Collective || S.Is == Kind::Named)
      Points.push_back(&S);
  for (const Step *At : Points) {
    const Event Here = Q.First.at(*At), There = Here.by(B);
    const Expr Own = Count.before(Here);
    Expr Together = Here.happens() & Q.Grid.sameWarp(A, B);
    if (At != &End && Here.as<Sync>().Operand && Here.as<Sync>().Is != Kind::Block)
      Together &=
          There.happens() & (Here.as<Sync>().Is == Kind::Named ? Together : inGroup(Q, Here, B));
    if (!Own || !Q.impossible(Together & ~eq(Own, Count.before(There)), {Here, There}))
      return std::nullopt;
  }
  return Count;
}

/// The arrival that an acquiring wait on the cluster completes, where that is plain.
const Sync *Barriers::arrivalFor(const Sync &Wait) const {
  for (const Sync &S : llvm::reverse(llvm::ArrayRef(K.Syncs.data(), &Wait)))
    if (S.Is == Kind::ClusterArrive || S.Is == Kind::ClusterWait)
      return S.Is == Kind::ClusterArrive && S.In == Wait.In && S.Guard == Wait.Guard &&
                     Wait.Acquires
                 ? &S
                 : nullptr;
  return nullptr;
}

Event Barriers::entryOf(const Event &Barrier) const {
  const Sync &S = Barrier.as<Sync>();
  return S.Is == Kind::ClusterWait ? Barrier.at(*arrivalFor(S)) : Barrier;
}

/// One of the two threads is the event's own. The other comes to the barrier too, unless it is one
/// that threads may skip on their way to a `return`.
Expr Barriers::meet(const Event &At, const Thread &Earlier, const Thread &Later) const {
  const Thread &Other = At.thread() == Earlier ? Later : Earlier;
  const Expr Together = At.happens() & inGroup(Q, At, Other);
  return MissedByExits.contains(&At.step()) ? Together & At.by(Other).happens() : Together;
}

const Events &Barriers::near(const Event &From, bool Forward, BarrierNeeds Needs) {
  const auto [Entry, New] = Near.try_emplace({From.key(), Forward, Needs.AcrossBlocks});
  if (!New)
    return Entry->second;
  const auto Suffices = [&](const Event &At) {
    const Kind Is = At.as<Sync>().Is;
    return (Is == Kind::Grid || (Is == Kind::Block && Ordering[true].empty())) &&
           entails(From.happens(), At.happens());
  };
  const Steps Among = Ordering[Needs.AcrossBlocks];
  Entry->second =
      Forward ? following(K, From, Among, Suffices) : preceding(K, From, Among, Suffices);
  // Many syncs of lanes must not hide the block's barrier behind them.
  std::vector<const Step *> Whole;
  llvm::copy_if(Among, std::back_inserter(Whole),
                [](const Step *S) { return static_cast<const Sync *>(S)->Is != Kind::Warp; });
  if (Whole.size() < Among.size() && (Entry->second.empty() || !Suffices(Entry->second.back())))
    Entry->second.append(Forward ? following(K, From, Whole, Suffices)
                                 : preceding(K, From, Whole, Suffices));
  return Entry->second;
}

/// A relaxed arrival releases what came before a fence of its thread.
Expr Barriers::throughFence(const Event &Earlier, const Event &Later) const {
  Expr Any = Q.C.truth(false);
  const bool IsSetup = llvm::any_of(K.Syncs, [&](const Sync &S) {
    return S.Is == Kind::MBarrierInit && S.Site == Earlier.step().Site;
  });
  for (const Event &Wait : preceding(K, Later, Relaxed)) {
    const Event Arrival = entryOf(Wait).by(Earlier.thread());
    for (const Event &Fence : following(K, Earlier, Fences))
      if (IsSetup || Fence.as<Sync>().Is == Kind::Fence)
        Any |= Fence.happens() & sequencedBefore(Fence, Arrival) & Arrival.happens() &
               Wait.happens() & inGroup(Q, Wait, Earlier.thread());
  }
  return Any;
}

Expr Barriers::orders(const Event &Earlier, const Event &Later, BarrierNeeds Needs) {
  llvm::SmallVector<Expr, 8> Ways;
  for (const bool Forward : {true, false}) {
    const Event &From = Forward ? Earlier : Later;
    for (const Event &At : near(From, Forward, Needs)) {
      Expr Between = Forward ? sequencedBefore(At, Later) : sequencedBefore(Earlier, At);
      if (At.as<Sync>().Is == Kind::ClusterWait)
        Between &= sequencedBefore(Earlier, entryOf(At));
      if (Needs.WholeWarps && At.as<Sync>().Is == Kind::Warp)
        Between &= eq(At(At.as<Sync>().Operand), K.Shape.Machine.fullMask());
      if (!Between.isFalse())
        Ways.push_back(Between &
                       assuming(From.happens(), meet(At, Earlier.thread(), Later.thread())));
    }
  }
  if (!Relaxed.empty())
    Ways.push_back(throughFence(Earlier, Later));
  if (WarpSyncs && !Needs.AcrossBlocks) {
    const Expr Passed = WarpSyncs->before(Earlier), Seen = WarpSyncs->before(Later);
    if (Passed && Seen)
      Ways.push_back(Q.Grid.sameWarp(Earlier.thread(), Later.thread()) & lt(Passed, Seen));
  }
  return anyOf(Q.C, Ways);
}

bool Barriers::alwaysOrder(const Step &Earlier, const Step &Later) {
  const auto Around = [&](const Step &At) {
    const auto [Entry, New] = Interval.try_emplace(&At, 0, ~0U);
    if (!New)
      return Entry->second;
    const Event From = Q.First.at(At);
    for (const bool Forward : {true, false})
      for (const Event &S : near(From, Forward))
        if (S.as<Sync>().Is == Kind::Block && !MissedByExits.contains(&S.step()) &&
            S.counters() == From.counters().take_front(commonDepth(At, S.step())) &&
            entails(From.happens(), S.happens())) {
          (Forward ? Entry->second.second : Entry->second.first) = S.step().Position;
          break;
        }
    return Entry->second;
  };
  const auto [BeforeFirst, AfterFirst] = Around(Earlier);
  const auto [BeforeSecond, AfterSecond] = Around(Later);
  if (AfterFirst > Later.Position && BeforeSecond <= Earlier.Position)
    return false;
  // With another iteration, the later step can come first.
  const Loop *Common = Earlier.In;
  while (Common && !contains(*Common, Later))
    Common = Common->Parent;
  return !Common || AfterSecond < Common->End || (BeforeFirst > 0 && BeforeFirst >= Common->Begin);
}

} // namespace gpurace::analysis
