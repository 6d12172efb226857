#include "analysis/Offer.h"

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
  return offer(Ask, Told,
               {FindingKind::BarrierDivergence,
                {Here, Instead},
                {Action::ReachesBarrier, Action::SkipsBarrier},
                Collision});
}

} // namespace gpurace::analysis
