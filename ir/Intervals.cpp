#include "ir/Intervals.h"

#include "ir/Polynomial.h"
#include "ir/Rewrite.h"

namespace gpurace::ir {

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

} // namespace gpurace::ir
