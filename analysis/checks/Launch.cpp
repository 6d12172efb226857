// The check that a launch keeps to the limits of the card and of its kernel.
#include "analysis/checks/Check.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;
using solver::Answer;

namespace {

/// An input that can be this large has no bound but its type's.
constexpr Int Unbounded = Int{1} << 28;

/// Whether the host bounds each input of a size, and so means all the values that it lets through.
bool isChosen(Queries &Q, Expr Value, Expr Facts) {
  return !Value.has(HostOpaque) && llvm::all_of(variablesIn(Value), [&](Expr Input) {
    return Q.Solver.check(Facts & ge(Input, Unbounded)) == Answer::Unsatisfiable;
  });
}

} // namespace

void checks::launch(const CheckContext &In) {
  Queries &Q = In.Q;
  const RequestedLaunch &Asked = In.K.Requested;
  static const Step Start;
  if (In.Sink.trusts(Start.Site))
    return;
  const Event Here(In.K, Q.First.thread(), Start, {});
  Expr Known = Asked.Facts;
  const auto CanBe = [&](Expr Formula) {
    return Q.Solver.check(Known & Formula) != Answer::Unsatisfiable;
  };
  const auto Require = [&](Expr Holds) {
    Known &= Holds;
    In.Result.Conditions.push_back({.Holds = Holds, .Averts = FindingKind::InvalidLaunch});
  };
  for (const RequestedLaunch::Limit &Each : Asked.Limits) {
    const Expr Passes = lt(Each.Most, Each.Value);
    if (Passes.isFalse() || !CanBe(Passes))
      continue;
    // A negative size becomes a huge one.
    Expr Ordinary = Q.C.truth(true);
    for (const Expr Input : variablesIn(Each.Value))
      Ordinary &= ge0(Input);
    if (!CanBe(Passes & Ordinary)) {
      for (const Expr Sign : conjuncts(Ordinary))
        if (CanBe(Passes & ~Sign))
          Require(Sign);
    } else if (!isChosen(Q, Each.Value - Each.Most, Asked.Facts) &&
               CanBe(~Passes & Ordinary & ge(Each.Value + toInteger(eq0(Each.Most)), 1))) {
      Require(~Passes);
    } else {
      const Expr Fails = Known & Passes & Ordinary;
      return In.Sink.consider({.Kind = FindingKind::InvalidLaunch,
                               .Events = {Here},
                               .Does = {Action::Launches, Action::Launches},
                               .Collision = Passes,
                               .Complete = Fails,
                               .Launch = &Asked,
                               .Passes = &Each});
    }
  }
}

} // namespace gpurace::analysis
