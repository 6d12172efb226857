#include "analysis/Sizes.h"

#include "ir/Polynomial.h"
#include "ir/Rewrite.h"
#include "support/Budgets.h"

namespace gpurace::analysis {
using namespace ir;

Sizes::Sizes(const Kernel &K) {
  std::vector<Expr> Guards;
  Guards.reserve(K.Accesses.size() + K.Syncs.size());
  for (const Access &A : K.Accesses)
    Guards.push_back(unwrapped(A.Guard));
  for (const Sync &S : K.Syncs)
    Guards.push_back(S.Guard);
  // An argument that is only added to an index is an offset, also where that index is compared.
  walk(Guards, [&](Expr Part) {
    if (Part.is(ExprKind::Ge0))
      for (const auto &[Monomial, Coefficient] : Polynomial(Part.operand(0)).Terms)
        if ((Coefficient > 0 && !Monomial.has(Varying)) || !Monomial.isVariable())
          for (const Expr Variable : variablesIn(Monomial))
            if (isInput(Variable))
              Known.insert(Variable);
    return true;
  });
  // So is what an index is divided by, and a factor of the size of a buffer that is cut in parts.
  std::vector<Expr> Offsets, Extents;
  for (const Access &A : K.Accesses)
    Offsets.push_back(A.At.Offset);
  walk(Offsets, [&](Expr Part) {
    if (Part.is(ExprKind::Div) || Part.is(ExprKind::Mod))
      Extents.push_back(Part.operand(1));
    return true;
  });
  for (const SharedBuffer &Each : K.SharedBuffers)
    for (const Summand &Term : Polynomial(Each.Offset).Terms)
      if (Term.Monomial.is(ExprKind::Product))
        Extents.push_back(Term.Monomial);
  for (const Expr Variable : variablesIn(Extents))
    if (isInput(Variable))
      Known.insert(Variable);
}

Expr unwrapped(Expr Value) {
  if (!Value.has(HasChoice) || Value.weight() > budget::WalkedSize)
    return Value;
  if (Value.is(ExprKind::Ite)) {
    const Expr Then = Value.operand(1), Gap = Value.operand(2) - Then;
    const bool Divides = Then.is(ExprKind::Div) || Then.is(ExprKind::Mod);
    // Whole multiples of the divisor have been taken out of the quotient.
    const bool Truncates =
        Value.operand(0).is(ExprKind::Ge0) &&
        llvm::any_of(Polynomial(Then).Terms, [&](const Summand &Term) {
          return Term.Monomial.is(ExprKind::Div) && Term.Monomial.operand(1).isConst() &&
                 div(Value.operand(0).operand(0), Term.Monomial.operand(1)) == Then;
        });
    if ((Gap.isConst() && Gap.value() % power2(32) == 0) || Truncates ||
        (Divides && ge0(Then.operand(0)) == Value.operand(0)))
      return unwrapped(Then);
  }
  return mapOperands(Value, unwrapped);
}

} // namespace gpurace::analysis
