#include "analysis/checks/Hangs.h"

#include "ir/Explanations.h"

namespace gpurace::analysis {
using namespace ir;
using Kind = Sync::Kind;

bool offerDivergence(const CheckContext &In, Expr Collision, const Event &Here,
                     const Event &Instead) {
  Candidate Found{FindingKind::BarrierDivergence,
                  {Here, Instead},
                  {Action::ReachesBarrier, Action::SkipsBarrier},
                  Collision};
  // Nobody starts code that works by warps in rows of 30 threads, unless the launch says so.
  const Geometry &Shape = In.K.Shape;
  if (const Kind Is = Here.as<Sync>().Is;
      !Shape.BlockDim[0].isConst() && (Is == Kind::Collective || Is == Kind::Matrix)) {
    Found.Ordinary.push_back(eq0(mod(Shape.BlockDim[0], Shape.Machine.WarpSize)));
    if (!Collision.isFalse() && In.Q.Solver.refutes(Collision & Here(Shape.Legal) &
                                                    Instead(Shape.Legal) & Found.Ordinary.back()))
      Found.Explanation = explanation::BrokenWarps;
  }
  return In.offer(std::move(Found));
}

bool offerDeadlock(const CheckContext &In, const PhaseCounts::Hang &Found) {
  return In.offer({.Kind = FindingKind::Deadlock,
                   .Events = {Found.Here, Found.Instead},
                   .Does = {Action::ReachesBarrier, Action::SkipsBarrier},
                   .Collision = Found.Collision,
                   .InPipeline = true,
                   .IsGuess = !In.Order.phases().counts().Obstacles.empty()});
}

bool offerMisuse(const CheckContext &In, Expr Collision, const Event &Here,
                 const char *Explanation) {
  return In.offer({.Kind = FindingKind::BarrierDivergence,
                   .Events = {Here, Here},
                   .Does = {Action::ReachesBarrier, Action::SkipsBarrier},
                   .Collision = Collision,
                   .Explanation = Explanation});
}

Expr holdsUp(const CheckContext &In, const Event &Waits, const Event &Behind) {
  const Queries &Q = In.Q;
  const Sync &S = Waits.as<Sync>();
  // Whom these wait for is not known here, so it may be anyone.
  const bool Counts =
      llvm::is_contained({Kind::Named, Kind::MBarrierWait, Kind::MBarrierWaitParity}, S.Is);
  if (S.NonUniform || (!Counts && !isBarrier(S) && S.Is != Kind::Collective))
    return Q.C.truth(false);
  Expr Ahead = ~sequencedBefore(Waits, Behind);
  if (const auto &WarpSyncs = In.Order.barriers().warpSyncs();
      S.Is == Kind::Warp && !S.Converged && WarpSyncs) {
    const Expr Own = WarpSyncs->before(Waits), Other = WarpSyncs->before(Behind);
    Ahead = Own && Other ? ge(Own, Other) : Q.C.truth(true);
  }
  if (Ahead.isFalse())
    return Ahead;
  return Ahead & Waits.happens() &
         (Counts ? Q.Grid.sameBlock(Waits.thread(), Behind.thread())
                 : inGroup(Q, Waits, Behind.thread()));
}

} // namespace gpurace::analysis
