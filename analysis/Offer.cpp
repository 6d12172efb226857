#include "analysis/Offer.h"

#include "ir/Explanations.h"

namespace gpurace::analysis {
using namespace ir;
using solver::Answer;

bool offer(Queries &Q, CandidateSink &Sink, Candidate Found) {
  const Answer Result =
      Found.Collision.isFalse() ? Answer::Unsatisfiable : Q.ask(Found.Collision, Found.Events);
  if (Result == Answer::Unsatisfiable)
    return false;
  Found.Complete = Q.complete(Found.Collision, Found.Events);
  if (Q.excludedAtLast(Found.Complete))
    return false;
  Found.Undecided = Result == Answer::Unknown;
  if (const SiteId At = Found.Events[0].step().Site; Sink.cares(At, At))
    Sink.consider(Found);
  return true;
}

bool offerDivergence(Queries &Q, CandidateSink &Sink, Expr Collision, const Event &Here,
                     const Event &Instead) {
  Candidate Found{FindingKind::BarrierDivergence,
                  {Here, Instead},
                  {Action::ReachesBarrier, Action::SkipsBarrier},
                  Collision};
  // Nobody starts code that works by warps in rows of 30 threads, unless the launch says so.
  const Expr Row = Q.K.Shape.BlockDim[0];
  if (const Sync::Kind Is = Here.as<Sync>().Is;
      !Row.isConst() && (Is == Sync::Kind::Collective || Is == Sync::Kind::Matrix)) {
    Found.Natural.push_back(eq0(mod(Row, Nvptx.WarpSize)));
    Found.OnlyNatural = true;
    if (!Collision.isFalse() && Q.Solver.refutes(Collision & Here(Q.K.Shape.Legal) &
                                                 Instead(Q.K.Shape.Legal) & Found.Natural.back()))
      Found.Explanation = explanation::BrokenWarps;
  }
  return offer(Q, Sink, std::move(Found));
}

bool offerMisuse(Queries &Q, CandidateSink &Sink, Expr Collision, const Event &Here,
                 const char *Explanation) {
  return offer(Q, Sink,
               {.Kind = FindingKind::BarrierDivergence,
                .Events = {Here, Here},
                .Does = {Action::ReachesBarrier, Action::SkipsBarrier},
                .Collision = Collision,
                .Explanation = Explanation});
}

} // namespace gpurace::analysis
