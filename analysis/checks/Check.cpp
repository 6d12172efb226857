#include "analysis/checks/Check.h"

namespace gpurace::analysis {
using namespace ir;
using solver::Answer;

bool CheckContext::offer(Candidate Found) const {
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

} // namespace gpurace::analysis
