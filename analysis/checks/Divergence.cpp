// The check that all threads of a group come to each of its barriers. Two threads are taken at one
// instance of a barrier, and the guard must not hold for only one of them.
#include "analysis/checks/Hangs.h"
#include "ir/Explanations.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;
using Kind = Sync::Kind;

namespace {

/// A block has a few numbered barriers, which count threads by whole warps.
void checkOperands(const CheckContext &In, const Sync &S) {
  const Target &Machine = In.K.Shape.Machine;
  Expr Valid = inRange(S.Operand, {0, Machine.NamedBarriers - 1});
  if (S.Count)
    Valid &= eq0(mod(S.Count, Machine.WarpSize)) & ge(S.Count, S.Is == Kind::NamedArrive ? 1 : 0);
  const Event Here = In.Q.First.at(S);
  offerMisuse(In, Here.happens() & ~Valid, Here, explanation::BarrierOperands);
}

void checkGroup(const CheckContext &In, const Sync &S) {
  Queries &Q = In.Q;
  const Kernel &K = In.K;
  const SymbolicThread &Other = isWide(S) ? Q.AnyThread : Q.SameBlockThread;
  const Event Here = Q.First.at(S), There = Here.by(Other.thread());
  const auto Diverges = [&](Expr Collision, const Event &Instead) {
    return offerDivergence(In, Collision, Here, Instead);
  };
  if (S.Is == Kind::Warp && offerMisuse(In, Here.happens() & ~inGroup(Q, Here, Here.thread()), Here,
                                        explanation::MaskLacksCaller))
    return;
  if (const Expr Size = K.Shape.blockSize();
      S.Is == Kind::Matrix && Size.isConst() &&
      offerMisuse(In, Here.happens() & ge(K.Shape.Rank, Size - mod(Size, lanesOf(K, S))), Here,
                  S.Count ? explanation::PartialWarpgroup : explanation::PartialWarp))
    return;
  const Expr Apart = mismatch(Q, Here, There);
  if (Q.impossible(Apart, {Here, There}))
    return;

  if (Diverges(Apart & (There.happens() | ~There(S.Left)), There))
    return;
  // A thread that skips this barrier and waits at another has not left, even if it returns later.
  for (const Sync &Else : K.Syncs)
    if (const Event Waits = Other.at(Else); Diverges(Apart & holdsUp(In, Waits, Here), Waits))
      return;
  for (const Sync &Exit : K.Syncs)
    if (const Event Leaves = Other.at(Exit); Exit.Is == Kind::Return && !Exit.In &&
                                             In.offer({FindingKind::ExitBeforeBarrier,
                                                       {Here, Leaves},
                                                       {Action::ReachesBarrier, Action::Returns},
                                                       Apart & Leaves.happens()}))
      return;
}

/// In each thread, arrivals at the cluster's barrier and waits for it must alternate.
void checkClusterPhases(const CheckContext &In) {
  Queries &Q = In.Q;
  llvm::SmallVector<const Sync *, 8> Steps;
  ExecutionCount Arrived, Waited;
  for (const Sync &S : In.K.Syncs)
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
      return In.Sink.stopped(S->Site, "a cluster barrier's arrive and wait that may not alternate");
  }
}

} // namespace

void checks::divergence(const CheckContext &In) {
  checkClusterPhases(In);
  const bool ByCount = In.Order.barriers().warpSyncs().has_value();
  for (const Sync &S : In.K.Syncs) {
    // The barrier of a tile has an instruction, and an id that is none of the block's.
    if (S.Operand && S.Instruction.empty() &&
        llvm::is_contained({Kind::Block, Kind::Named, Kind::NamedArrive}, S.Is))
      checkOperands(In, S);
    if (isBarrier(S) && !S.Converged && !S.NonUniform && (S.Is != Kind::Warp || !ByCount))
      checkGroup(In, S);
  }
  checkCollectives(In);
  const PhaseCounts &Phases = In.Order.phases().counts();
  for (const auto &[Collision, Here, Instead] : Phases.SplitWarps)
    offerDivergence(In, Collision, Here, Instead);
  // A thread that exits counts as arrived at a named barrier, so the counts rest on there being
  // none.
  for (const PhaseCounts::Hang &Each : Phases.Shortages)
    if (!Each.Here.as<Sync>().At.In)
      offerDeadlock(In, Each);
  for (const auto &[Site, Reason] : Phases.Obstacles)
    In.Sink.stopped(Site, Reason.str());
}

} // namespace gpurace::analysis
