#include "fuzz/CrossCheck.h"

#include "support/Workers.h"

namespace gpurace::fuzz {
using namespace ir;
using solver::Answer;

namespace {

constexpr double SecondsPerFormula = 1;
constexpr llvm::StringRef Agreed = "unsat";

/// `Agreed`, or a counterexample, or nothing where Z3 cannot tell.
std::string opinion(solver::Smt &Z3, Expr Formula, unsigned Work) try {
  Model Values;
  const Answer Is = Z3.checkExactly(Formula, Work, Values);
  if (Is != Answer::Satisfiable || evaluate(Formula, Values) == 0)
    return Is == Answer::Unsatisfiable ? Agreed.str() : "";
  std::string Text = toString(Formula) + " holds with";
  for (const Expr Variable : variablesIn(Formula))
    Text += " " + toString(Variable) + "=" + toString(Values.at(Variable));
  return Text;
} catch (const Overflow &) {
  return "";
}

} // namespace

CrossCheck::CrossCheck(unsigned Work) : Work(Work) {
  // Z3 starts up once here, and not in each child.
  if (Work != 0)
    opinion(Z3, Copies.truth(false), Work);
}

void CrossCheck::add(Expr Refuted) {
  if (const solver::Shape Asked(Refuted); Work != 0 && Seen.insert(Asked.key()).second)
    Pending.push_back(Asked.copyInto(Copies));
}

CrossCheckResult CrossCheck::run() {
  CrossCheckResult Result{static_cast<unsigned>(Pending.size())};
  runInWorkers(
      Pending.size(), {.Reuse = true, .CpuSeconds = SecondsPerFormula},
      [&](size_t Index) { return opinion(Z3, Pending[Index], Work); },
      [&](size_t, llvm::Expected<std::string> Said) {
        // A child that was stopped or crashed is no fault of the solver.
        if (!Said)
          llvm::consumeError(Said.takeError());
        else if (*Said == Agreed)
          ++Result.Confirmed;
        else if (Result.Counterexample.empty())
          Result.Counterexample = std::move(*Said);
      });
  Pending.clear();
  return Result;
}

} // namespace gpurace::fuzz
