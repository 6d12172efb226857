// Whether all threads of a group come to each of its barriers.
#include "analysis/Barriers.h"
#include "analysis/Offer.h"
#include "ir/Explanations.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;
using Kind = Sync::Kind;

namespace {

constexpr Int NamedBarriers = 16;

bool isWide(const Sync &S) {
  return S.Is == Kind::Grid || S.Is == Kind::ClusterArrive || S.Is == Kind::ClusterWait;
}

bool isBarrier(const Sync &S) {
  return S.Is == Kind::Block || S.Is == Kind::Warp || S.Is == Kind::Matrix || isWide(S);
}

} // namespace

Expr Barriers::mismatch(const Event &Here, const Event &There) const {
  const Sync &S = Here.as<Sync>();
  Expr Agrees = There.happens();
  if (S.Operand)
    Agrees &= eq(Here(S.Operand), There(S.Operand));
  const Expr Absent = Here.happens() & ~Agrees;
  return Absent.isFalse() ? Absent : Absent & inGroup(Here, There.thread());
}

Expr Barriers::holdsUp(const Event &Waits, const Event &Behind) const {
  const Sync &S = Waits.as<Sync>();
  // Whom these wait for is not known here, so it may be anyone.
  const bool Counts =
      llvm::is_contained({Kind::Named, Kind::MBarrierWait, Kind::MBarrierWaitParity}, S.Is);
  if (!Counts && !isBarrier(S) && S.Is != Kind::Collective)
    return Q.C.truth(false);
  Expr Ahead = ~before(Waits, Behind);
  if (S.Is == Kind::Warp && !S.Converged && WarpSyncs) {
    const Expr Own = WarpSyncs->before(Waits), Other = WarpSyncs->before(Behind);
    Ahead = Own && Other ? ge(Own, Other) : Q.C.truth(true);
  }
  if (Ahead.isFalse())
    return Ahead;
  return Ahead & Waits.happens() &
         (Counts ? Q.Grid.sameBlock(Waits.thread(), Behind.thread())
                 : inGroup(Waits, Behind.thread()));
}

/// PTX gives a block sixteen barriers, which count threads by whole warps.
void Barriers::checkOperands(const Sync &S, CandidateSink &Sink) {
  Expr Valid = inRange(S.Operand, {0, NamedBarriers - 1});
  if (S.Count)
    Valid &= eq0(mod(S.Count, Nvptx.WarpSize)) & ge(S.Count, S.Is == Kind::NamedArrive ? 1 : 0);
  const Event Here = Q.First.at(S);
  offerMisuse(Q, Sink, Here.happens() & ~Valid, Here, explanation::BarrierOperands);
}

void Barriers::checkGroup(const Sync &S, CandidateSink &Sink) {
  const SymbolicThread &Other = isWide(S) ? Q.AnyThread : Q.SameBlockThread;
  const Event Here = Q.First.at(S), There = Here.by(Other.thread());
  const auto Diverges = [&](Expr Collision, const Event &Instead) {
    return offerDivergence(Q, Sink, Collision, Here, Instead);
  };
  if (S.Is == Kind::Warp && offerMisuse(Q, Sink, Here.happens() & ~inGroup(Here, Here.thread()),
                                        Here, explanation::MaskLacksCaller))
    return;
  if (const Expr Size = K.Shape.blockSize();
      S.Is == Kind::Matrix && Size.isConst() &&
      offerMisuse(Q, Sink,
                  Here.happens() & ge(K.Shape.Rank, div(Size, Nvptx.WarpSize) * Nvptx.WarpSize),
                  Here, explanation::PartialWarp))
    return;
  const Expr Apart = mismatch(Here, There);
  if (Q.impossible(Apart, {Here, There}))
    return;

  MissedByExits.insert(&S);
  if (Diverges(Apart & (There.happens() | ~There(S.Left)), There))
    return;
  // A thread that skips this barrier and waits at another has not left, even if it returns later.
  for (const Sync &Else : K.Syncs)
    if (const Event Waits = Other.at(Else); Diverges(Apart & holdsUp(Waits, Here), Waits))
      return;
  for (const Sync &Exit : K.Syncs)
    if (const Event Leaves = Other.at(Exit); Exit.Is == Kind::Return && !Exit.In &&
                                             offer(Q, Sink,
                                                   {FindingKind::ExitBeforeBarrier,
                                                    {Here, Leaves},
                                                    {Action::ReachesBarrier, Action::Returns},
                                                    Apart & Leaves.happens()}))
      return;
}

/// Syncs of a whole warp meet in the order that they come, from whichever call.
bool Barriers::lanesMeetByCount() {
  ExecutionCount Count;
  bool ByCall = true;
  for (const Sync &S : K.Syncs) {
    if (S.Is != Kind::Warp || S.Converged)
      continue;
    if (!S.Operand.isConst(power2(Nvptx.WarpSize) - 1))
      return false;
    const Event Here = Q.First.at(S), There = Here.by(Q.SameBlockThread.thread());
    ByCall = ByCall && Q.impossible(mismatch(Here, There), {Here, There});
    Count.add(S, Q.C.truth(true));
  }
  if (ByCall)
    return false;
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
          There.happens() & (Here.as<Sync>().Is == Kind::Named ? Together : inGroup(Here, B));
    if (!Own || !Q.impossible(Together & ~eq(Own, Count.before(There)), {Here, There}))
      return false;
  }
  WarpSyncs = std::move(Count);
  llvm::erase_if(Local,
                 [](const Step *S) { return static_cast<const Sync *>(S)->Is == Kind::Warp; });
  return true;
}

/// Each thread must arrive at the cluster's barrier and wait for it by turns.
void Barriers::checkClusterPhases(CandidateSink &Sink) {
  llvm::SmallVector<const Sync *, 8> Steps;
  ExecutionCount Arrived, Waited;
  for (const Sync &S : K.Syncs)
    if (S.Is == Kind::ClusterArrive || S.Is == Kind::ClusterWait)
      Steps.push_back(&S);
  // An arrival and its wait in one stretch of code need no count.
  for (size_t I = 0; I < Steps.size(); ++I) {
    const Sync &S = *Steps[I], *Next = I + 1 < Steps.size() ? Steps[I + 1] : nullptr;
    if (S.Is == Kind::ClusterArrive && Next && Next->Is == Kind::ClusterWait && Next->In == S.In &&
        Next->Guard == S.Guard)
      Steps.erase(Steps.begin() + I + 1);
    else
      (S.Is == Kind::ClusterArrive ? Arrived : Waited).add(S, Q.C.truth(true));
  }
  for (const Sync *S : Steps) {
    const Event Now = Q.First.at(*S);
    const Expr Begun = Arrived.before(Now), Ended = Waited.before(Now);
    if (!Begun || !Ended ||
        !Q.impossible(Now.happens() & ~eq(Begun - Ended, S->Is == Kind::ClusterWait ? 1 : 0), Now))
      return Sink.stopped(S->Site, "arrivals and waits of a cluster that may not take turns");
  }
}

void Barriers::check(CandidateSink &Sink) {
  checkClusterPhases(Sink);
  const bool Counted = lanesMeetByCount();
  for (const Sync &S : K.Syncs) {
    if (S.Operand && llvm::is_contained({Kind::Block, Kind::Named, Kind::NamedArrive}, S.Is))
      checkOperands(S, Sink);
    if (isBarrier(S) && !S.Converged && (S.Is != Kind::Warp || !Counted))
      checkGroup(S, Sink);
  }
}

} // namespace gpurace::analysis
