#include "analysis/Offer.h"

#include "ir/Explanations.h"

namespace gpurace::analysis {
using namespace ir;
using solver::Answer;

bool offer(Questions &Ask, Listener &Told, Candidate Found) {
  const Answer Result =
      Found.Collision.isFalse() ? Answer::Unsatisfiable : Ask.ask(Found.Collision, Found.Moments);
  if (Result == Answer::Unsatisfiable)
    return false;
  Found.Complete = Ask.complete(Found.Collision, Found.Moments);
  if (Ask.excludedAtLast(Found.Complete))
    return false;
  Found.Undecided = Result == Answer::Unknown;
  if (const SiteId At = Found.Moments[0].step().Site; Told.cares(At, At))
    Told.consider(Found);
  return true;
}

bool offerDivergence(Questions &Ask, Listener &Told, Expr Collision, const Moment &Here,
                     const Moment &Instead) {
  Candidate Found{FindingKind::BarrierDivergence,
                  {Here, Instead},
                  {Action::ReachesBarrier, Action::SkipsBarrier},
                  Collision};
  // Nobody starts code that works by warps in rows of 30 threads, unless the launch says so.
  const Expr Row = Ask.K.Shape.BlockDim[0];
  if (const Sync::Kind Is = Here.as<Sync>().Is;
      !Row.isConst() && (Is == Sync::Kind::Collective || Is == Sync::Kind::Matrix)) {
    Found.Natural.push_back(eq0(mod(Row, WarpSize)));
    Found.OnlyNatural = true;
    if (!Collision.isFalse() &&
        Ask.Solver.refutes(Collision & Here(Ask.K.Shape.Legal) & Instead(Ask.K.Shape.Legal) &
                           Found.Natural.back()))
      Found.Explanation = explanation::BrokenWarps;
  }
  return offer(Ask, Told, std::move(Found));
}

bool offerMisuse(Questions &Ask, Listener &Told, Expr Collision, const Moment &Here,
                 const char *Explanation) {
  return offer(Ask, Told,
               {.Kind = FindingKind::BarrierDivergence,
                .Moments = {Here, Here},
                .Does = {Action::ReachesBarrier, Action::SkipsBarrier},
                .Collision = Collision,
                .Explanation = Explanation});
}

} // namespace gpurace::analysis
