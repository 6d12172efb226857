#include "analysis/Tally.h"

#include "ir/Polynomial.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

namespace {

constexpr Int MaxPeriod = 32;

/// A number that counts where a condition holds.
struct Amount {
  Expr When, Times;
};
using Amounts = llvm::SmallVector<Amount, 2>;

/// After how many iterations the remainders of a counter repeat.
Int periodOf(Expr Formula, Expr Counter) {
  Int Period = 1;
  walk(Formula, [&](Expr Part) {
    if (Part.is(ExprKind::Mod) && Part.operand(1).isConst() && mentions(Part, Counter) &&
        Period <= MaxPeriod)
      Period *= Part.operand(1).value() / gcd(Period, Part.operand(1).value());
    return true;
  });
  return Period;
}

/// The values of a counter, below `Limit`, that meet linear bounds.
std::optional<Amount> inInterval(Expr Formula, Expr Counter, Expr Limit) {
  Context &C = Counter.context();
  Expr Low = C.constant(0), When = C.truth(true);
  for (const Expr Part : conjuncts(Formula)) {
    if (!mentions(Part, Counter)) {
      When &= Part;
      continue;
    }
    if (!Part.is(ExprKind::Ge0))
      return std::nullopt;
    const auto [Slope, Rest] = dividePolynomial(Part.operand(0), Counter);
    if (mentions(Slope, Counter) || mentions(Rest, Counter) || Slope.range().contains(0))
      return std::nullopt;
    if (Slope.range().Lo > 0)
      Low = maxOf(Low, -div(Rest, Slope));
    else
      Limit = Limit ? minOf(Limit, div(Rest, -Slope) + 1) : div(Rest, -Slope) + 1;
  }
  if (When.isFalse() || !Limit)
    return When.isFalse() ? std::optional(Amount{When, Low}) : std::nullopt;
  return Amount{When, maxOf(Limit - Low, C.constant(0))};
}

/// Adds up the iterations of a loop: those before the current one, or all.
std::optional<Amounts> overIterations(const Loop &In, const Amounts &Each, bool UpToCurrent) {
  const Expr Counter = In.Counter;
  Amounts Sum;
  for (auto [When, Times] : Each) {
    Expr Limit = UpToCurrent ? Counter : Expr();
    if (UpToCurrent && In.Goes) {
      // Every iteration before the current one went on.
      llvm::SmallVector<Expr, 8> Open = conjuncts(When);
      llvm::erase_if(Open, [&](Expr Part) { return entails(In.Goes, Part); });
      When = allOf(Counter.context(), Open);
    } else if (!UpToCurrent && Counter.range().Hi < power2(64)) {
      Limit = Counter.context().constant(Counter.range().Hi + 1);
    }
    const Int Period = periodOf(When, Counter);
    if (mentions(Times, Counter) || Period > MaxPeriod)
      return std::nullopt;
    for (Int Rest = 0; Rest < Period; ++Rest) {
      const std::optional<Amount> Part =
          inInterval(substitute(When, Counter, Counter * Period + Rest), Counter,
                     Limit ? div(Limit + (Period - 1 - Rest), Period) : Limit);
      if (!Part)
        return std::nullopt;
      if (!Part->When.isFalse())
        Sum.push_back({Part->When, Part->Times * Times});
    }
  }
  return Sum;
}

/// In the kernel's own terms.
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

} // namespace

Expr Tally::before(const Moment &Then) const {
  const Step &At = Then.step();
  const auto [Entry, New] = ByPosition.try_emplace(At.Position);
  Expr &Total = Entry->second;
  if (New) {
    Total = Then.thread().Index[0].context().constant(0);
    for (const auto &[Counted, When] : Parts)
      if (Total) {
        const Expr Own = countBefore(*Counted, When, At);
        Total = Own ? Total + Own : Own;
      }
  }
  return Total ? Then(Total) : Total;
}

Expr Tally::inAll(const Kernel &K, const Thread &By) const {
  const Step End{.Position = ~0U};
  return before(Moment(K, By, End, {}));
}

} // namespace gpurace::analysis
