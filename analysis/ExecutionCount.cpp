#include "analysis/ExecutionCount.h"

#include "ir/Intervals.h"
#include "ir/Polynomial.h"
#include "support/Budgets.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

namespace {

using Amounts = llvm::SmallVector<Amount, 2>;

/// After how many iterations the remainders of a counter repeat.
Int periodOf(Expr Formula, Expr Counter) {
  Int Period = 1;
  walk(Formula, [&](Expr Part) {
    if (Part.is(ExprKind::Mod) && Part.operand(1).isConst() && mentions(Part, Counter) &&
        Period <= Int{budget::GuardPeriod.Value})
      Period *= Part.operand(1).value() / gcd(Period, Part.operand(1).value());
    return true;
  });
  return Period;
}

/// Moves the upper bounds that a counter nears by a stride of open size into `Limit`. Each
/// remainder of the counter would otherwise divide by that stride in a way of its own.
Expr withoutStrides(Expr Formula, Expr Counter, Expr &Limit) {
  llvm::SmallVector<Expr, 8> Parts = conjuncts(Formula);
  llvm::erase_if(Parts, [&](Expr Part) {
    const Expr Slope = Part.is(ExprKind::Ge0) ? dividePolynomial(Part.operand(0), Counter).first
                                              : Counter.context().constant(0);
    const std::optional<Amount> Fewer =
        Slope.isConst() || Slope.range().Hi >= 0 ? std::nullopt : inInterval(Part, Counter, Limit);
    if (Fewer)
      Limit = Fewer->Times;
    return Fewer.has_value();
  });
  return allOf(Counter.context(), Parts);
}

/// Adds up the values of a counter, below `Most` if there is one.
std::optional<Amounts> below(Expr Most, Expr Counter, const Amounts &Each) {
  Amounts Sum;
  for (const auto &[Holds, Times] : Each) {
    Expr Limit = Most;
    const Expr When = withoutStrides(Holds, Counter, Limit);
    const Int Period = periodOf(When, Counter);
    if (mentions(Times, Counter) || Counter.context().Budgets.exceeds(Period, budget::GuardPeriod))
      return std::nullopt;
    for (Int Rest = 0; Rest < Period; ++Rest) {
      const Expr Fewer = Limit ? div(Limit + (Period - 1 - Rest), Period) : Limit;
      const Expr Picked = substitute(When, Counter, Counter * Period + Rest);
      std::optional<Amount> Part = inInterval(Picked, Counter, Fewer);
      // The first iteration may have a test of its own.
      if (!Part && Fewer) {
        Sum.push_back(
            {ge(Fewer, 1) & substitute(Picked, Counter, Counter.context().constant(0)), Times});
        Part = inInterval(substitute(Picked, Counter, Counter + 1), Counter, Fewer - 1);
      }
      if (!Part)
        return std::nullopt;
      if (!Part->When.isFalse())
        Sum.push_back({Part->When, Part->Times * Times});
    }
  }
  return Sum;
}

/// Drops the conditions that hold in each iteration that another follows.
Amounts goingOn(const Loop &In, Amounts Each) {
  for (Amount &Part : Each) {
    llvm::SmallVector<Expr, 8> Open = conjuncts(Part.When);
    llvm::erase_if(Open, [&](Expr Holds) { return In.Goes && entails(In.Goes, Holds); });
    Part.When = allOf(In.Counter.context(), Open);
  }
  return Each;
}

/// Adds up the iterations of a loop: those before the current one, or all.
std::optional<Amounts> overIterations(const Loop &In, const Amounts &Each, bool UpToCurrent) {
  if (UpToCurrent)
    return below(In.Counter, In.Counter, goingOn(In, Each));
  const Int Last = In.Counter.range().Hi;
  return below(Last < power2(64) ? In.Counter.context().constant(Last + 1) : Expr(), In.Counter,
               Each);
}

/// For an inner loop that resumes its counter, as in `for (; k < end; ++k)`: adds up what it has
/// done before a step, over all iterations of its parent.
std::optional<Amounts> overResumed(const Loop &In, const Amounts &Each, const Step &Then) {
  const Loop &Outer = *In.Parent;
  Context &C = In.Counter.context();
  const Expr Zero = C.constant(0), Overall = C.variable({"overall", {0, power2(66)}});
  Amounts Unbroken = goingOn(In, Each);
  for (auto &[When, Times] : Unbroken) {
    When = substitute(When, In.Counter, Overall - In.Earlier);
    if (mentions(When, Outer.Counter) || mentions(Times, Outer.Counter) ||
        mentions(Times, In.Counter))
      return std::nullopt;
  }
  if (Then.Position < In.End)
    return below(contains(In, Then) ? In.Earlier + In.Counter : In.Earlier, Overall, Unbroken);
  const Expr Runs = substitute(In.Goes, In.Counter, Zero);
  const Expr With = substitute(In.Earlier, Outer.Counter, Outer.Counter + 1);
  if (contains(Outer, Then))
    return below(ite(Runs, With, In.Earlier), Overall, Unbroken);
  const Expr Without = ite(substitute(Outer.Goes, Outer.Counter, Zero), In.Earlier, Zero);
  return below(substitute(ite(Runs, With, Without), Outer.Counter, Outer.Last), Overall, Unbroken);
}

/// How often `Counted` is made with `When` true, before `Then`. It is in the kernel's own
/// variables.
Expr countBefore(const Step &Counted, Expr When, const Step &Then) {
  Context &C = When.context();
  Expr Total = C.constant(0);
  const auto Add = [&](const Amounts &More) {
    for (const auto &[Holds, Times] : More)
      Total = Total + ite(Holds, Times, C.constant(0));
  };
  const auto Loops = nest(Counted.In);
  const unsigned Common = commonDepth(Counted, Then);
  if (Common == 0 && Counted.Position >= Then.Position)
    return Total;
  std::optional<Amounts> Each = Amounts{{Counted.Guard & When, C.constant(1)}};
  for (size_t Depth = Loops.size(); Each; --Depth) {
    if (Depth == Common && Counted.Position < Then.Position)
      Add(*Each);
    if (Depth == 0)
      return Total;
    if (Depth == 2 && Loops[1]->Earlier)
      if (const std::optional<Amounts> All = overResumed(*Loops[1], *Each, Then)) {
        Add(*All);
        return Total;
      }
    if (Depth <= Common) {
      const std::optional<Amounts> Earlier = overIterations(*Loops[Depth - 1], *Each, true);
      if (!Earlier)
        break;
      Add(*Earlier);
      if (Depth == 1)
        return Total;
    }
    Each = overIterations(*Loops[Depth - 1], *Each, false);
  }
  return {};
}

/// The same for a step that is left out the first few times, as by `if (count >= Stages)`.
Expr countAfterSkips(const Step &Counted, Expr When, const Step &Then) {
  const llvm::SmallVector<Expr, 8> Parts = conjuncts(Counted.Guard);
  for (const Expr Test : Parts) {
    if (!Test.is(ExprKind::Ge0) || !Test.has(VariesByIteration))
      continue;
    llvm::SmallVector<Expr, 8> Others = Parts;
    llvm::erase(Others, Test);
    Step Always = Counted;
    Always.Guard = allOf(Test.context(), Others);
    const Expr Own = countBefore(Always, When, Always);
    const Expr Skips = Own ? assuming(Always.Guard & When, Own - Test.operand(0)) : Own;
    if (const Expr All = Skips && Skips.isConst() ? countBefore(Always, When, Then) : Expr())
      return maxOf(All - maxOf(Skips, All * 0), All * 0);
  }
  return {};
}

} // namespace

Expr totalIn(const Loop *Outer, const Step &Counted, Expr When, Expr Weight) {
  std::optional<Amounts> Each = Amounts{{Counted.Guard & When, Weight}};
  for (const Loop *In = Counted.In; Each && In != Outer; In = In->Parent)
    Each = overIterations(*In, *Each, false);
  if (!Each)
    return {};
  const Expr Zero = When.context().constant(0);
  Expr Total = Zero;
  for (const auto &[Holds, Times] : *Each)
    Total = Total + ite(Holds, Times, Zero);
  return Total;
}

Expr ExecutionCount::before(const Event &Then) const {
  const Step &At = Then.step();
  const auto [Entry, New] = ByPosition.try_emplace(At.Position);
  Expr &Total = Entry->second;
  if (New) {
    Total = Then.thread().Index[0].context().constant(0);
    for (const auto &[Counted, When] : Parts)
      if (Total) {
        Expr Own = countBefore(*Counted, When, At);
        Own = Own ? Own : countAfterSkips(*Counted, When, At);
        Total = Own ? Total + Own : Own;
      }
  }
  return Total ? Then(Total) : Total;
}

Expr ExecutionCount::inAll(const Kernel &K, const Thread &By) const {
  const Step End{.Position = ~0U};
  return before(Event(K, By, End, {}));
}

} // namespace gpurace::analysis
