#include "frontend/device/lower/Iterations.h"

#include "ir/Polynomial.h"
#include "ir/Rewrite.h"
#include "support/Budgets.h"

namespace gpurace::frontend {
using namespace ir;

namespace {

/// The `a` of a comparison `a * k + b >= 0`, or null if it is not linear in the counter.
Expr slopeOf(Expr Literal, Expr Counter) {
  if (!Literal.isLiteral())
    return {};
  const auto [Slope, Rest] = dividePolynomial(Literal.operand(0), Counter);
  return mentions(Slope, Counter) || mentions(Rest, Counter) ? Expr() : Slope;
}

Expr at(Expr Value, Expr Counter, Int Iteration) {
  return substitute(Value, Counter, Counter.context().constant(Iteration));
}

/// The iteration in which `a + k != 0` or `a - k != 0` fails, or null for another comparison.
Expr rootOf(Expr Literal, Expr Slope, Expr Counter) {
  if (!Slope || !Literal.is(ExprKind::Ne0) || !Slope.isConst() || magnitude(Slope.value()) != 1)
    return {};
  return at(Literal.operand(0), Counter, 0) * -Slope.value();
}

/// Whether trying the iterations one by one is likely to show anything.
bool isListable(Expr Holds, Expr Counter) {
  bool Opaque = false;
  walk(Holds, [&](Expr Part) {
    if (!Part.is(ExprKind::Apply))
      return Part.has(NotFollowed);
    Opaque |= Part.has(NotFollowed) && mentions(Part, Counter);
    return false;
  });
  return !Opaque && !Holds.context().Budgets.exceeds(Holds.weight(), budget::ListedConditionSize);
}

/// Whether each iteration's condition implies the one before.
bool onlyTightens(llvm::ArrayRef<Expr> Conditions) {
  return llvm::all_of(llvm::zip(Conditions, Conditions.drop_front()), [](const auto &Pair) {
    return entails(std::get<1>(Pair), std::get<0>(Pair));
  });
}

/// The condition in each iteration, or none if there are too many. The budget is enough for any
/// variable that is doubled or halved to settle.
llvm::SmallVector<Expr, 16> listed(Expr Holds, Expr Counter) {
  llvm::SmallVector<Expr, 16> Conditions;
  if (Counter.range().Hi <= budget::ListedIterations && isListable(Holds, Counter))
    for (Int Iteration = 0; Iteration <= Counter.range().Hi; ++Iteration)
      Conditions.push_back(at(Holds, Counter, Iteration));
  return Conditions;
}

} // namespace

std::optional<CounterBound> boundCounter(Expr Continues, Expr Counter, bool HasExit) {
  Int Most = Infinity;
  for (const Expr Holds : conjuncts(Continues)) {
    const Expr Slope = slopeOf(Holds, Counter);
    if (Slope && Holds.is(ExprKind::Ge0) && Slope.range().Hi < 0) {
      const Int Margin = at(Holds.operand(0), Counter, 0).range().Hi;
      Most = std::min(Most, Margin < 0 ? 0 : Margin / -Slope.range().Hi + 1);
    } else if (const Expr Root = rootOf(Holds, Slope, Counter); Root && Root.range().Lo >= 0) {
      Most = std::min(Most, Root.range().Hi);
    } else if ((!Slope || Holds.is(ExprKind::Ne0)) && isListable(Holds, Counter)) {
      for (Int Iteration = 0; Iteration < std::min<Int>(Most, budget::ListedIterations);
           ++Iteration)
        if (at(Holds, Counter, Iteration).isFalse())
          Most = Iteration;
      // A bound far out still shows that what is computed from the counter cannot wrap.
      for (Int Iteration = power2(bitLength(budget::ListedIterations));
           Iteration < std::min<Int>(Most, budget::CounterBound); Iteration *= 2)
        if (at(Holds, Counter, Iteration).isFalse())
          Most = Iteration;
    }
  }
  // A wider bound would decide nothing.
  if (Most <= budget::CounterBound)
    return CounterBound{Most};
  if (!HasExit || !isListable(Continues, Counter))
    return std::nullopt;
  // Once the condition stops changing, as in `while (x >>= 1)`, a loop that continues never ends.
  const auto SettledBy = [&](Int Iteration) {
    return !mentions(substitute(Continues, Counter, Counter + Iteration), Counter);
  };
  // For a condition that never changes, that would rule out the whole body, and any race in it.
  if (!SettledBy(budget::ListedIterations) || SettledBy(0))
    return std::nullopt;
  for (Most = 0; !SettledBy(Most);)
    ++Most;
  return CounterBound{Most, /*NeedsTermination=*/true};
}

Expr addClosedTests(Expr Continues, Expr Counter, llvm::SmallVectorImpl<LoopTest> &Tests) {
  Context &C = Counter.context();
  const Expr First = le(Counter, 0), True = C.truth(true);
  Substitution Previous(Counter, Counter - 1);
  Expr Rest = True;
  for (const Expr Holds : conjuncts(Continues)) {
    const Expr Slope = slopeOf(Holds, Counter), Start = at(Holds, Counter, 0);
    if (Start == Holds) {
      Tests.push_back({Holds, First | Holds, True});
    } else if (Slope && Holds.is(ExprKind::Ge0)) {
      // A linear condition holds on an interval, so its two ends decide.
      const Expr Early = Slope.range().Hi <= 0 ? True : Start;
      const Expr Late = Slope.range().Lo >= 0 ? True : Previous(Holds);
      Tests.push_back({Holds, First | (Early & Late), Early});
    } else if (const Expr Root = rootOf(Holds, Slope, Counter)) {
      const Expr Before = le(Root, -1) | le(Counter, Root);
      Tests.push_back({Holds, Before, Before});
    } else if (const llvm::SmallVector<Expr, 16> Each = listed(Holds, Counter); Each.empty()) {
      Rest &= Holds;
    } else {
      llvm::SmallVector<Expr, 16> Parts;
      for (const auto [Iteration, Condition] : llvm::enumerate(Each))
        Parts.push_back(le(Counter, Iteration) | Condition);
      const Expr Before = allOf(C, Parts);
      // With `i *= 2` until it wraps, each condition implies the one before, but for the last.
      const llvm::ArrayRef<Expr> Early = llvm::ArrayRef(Each).drop_back();
      Expr IfHolds = onlyTightens(Each) ? True : Before;
      if (!IfHolds.isTrue() && !Early.empty() && onlyTightens(Early))
        IfHolds = lt(Counter, Early.size()) | Early.back();
      Tests.push_back({Holds, Before, IfHolds});
    }
  }

  return Rest;
}

Expr lastIteration(Expr Continues, Expr Counter, llvm::ArrayRef<LoopTest> Tests) {
  Context &C = Counter.context();
  if (const llvm::SmallVector<Expr, 16> Each = listed(Continues, Counter);
      !Each.empty() && (conjuncts(Continues).size() > 1 || !slopeOf(Continues, Counter))) {
    Expr Last = C.constant(Counter.range().Hi);
    for (size_t Iteration = Each.size() - 1; Iteration-- > 0;)
      Last = ite(Each[Iteration], Last, C.constant(Iteration));
    return Last;
  }
  Expr Last, Invariant = C.truth(true);
  for (const LoopTest &Each : Tests) {
    const Expr Slope = slopeOf(Each.Holds, Counter);
    Expr Own = rootOf(Each.Holds, Slope, Counter);
    if (!mentions(Each.Holds, Counter)) {
      Invariant &= Each.Holds;
      continue;
    }
    if (Slope && Each.Holds.is(ExprKind::Ge0) && Slope.isConst() && Slope.value() < 0)
      Own = maxOf(div(at(Each.Holds.operand(0), Counter, 0), -Slope) + 1, C.constant(0));
    if (Own && Own.range().Lo < 0 && Each.Holds.is(ExprKind::Ge0))
      Own = div(maxOf(at(Each.Holds.operand(0), Counter, 0) - Slope, C.constant(0)), -Slope);
    if (!Own || Own.range().Lo < 0)
      return {};
    Last = Last ? minOf(Last, Own) : Own;
  }
  return Last ? ite(Invariant, Last, C.constant(0)) : Expr();
}

} // namespace gpurace::frontend
