#include "analysis/conditions/Extents.h"

#include "ir/Rewrite.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

namespace {

/// The index plus the multiple of a margin that cancels the margin's first varying term.
Expr lessMargin(Expr Index, Expr Margin) {
  const Polynomial Bound(Margin);
  const Summand *Own = llvm::find_if(Bound.Terms, varies);
  const Expr Scale = dividePolynomial(Index, Own->Monomial).first;
  if (Own->Coefficient > 0 || Scale.has(Varying) || Scale.range().Lo < 1 ||
      !mod(Scale, Own->Coefficient).isConst(0))
    return {};
  return Index + Margin * div(Scale, -Own->Coefficient);
}

bool isShorter(Expr Left, Expr Index, Expr Margin) {
  const auto Count = [](Expr Sum) { return llvm::count_if(Polynomial(Sum).Terms, varies); };
  return Count(Left) == Count(Index) - Count(Margin) ||
         (Count(Margin) == 1 && Left.weight() <= Index.weight() + 16);
}

} // namespace

Extents::Extents(Expr Guard, llvm::ArrayRef<Expr> Strides) {
  for (const Expr Part : conjuncts(Guard)) {
    if (!Part.is(ExprKind::Ge0) || !Part.has(Varying))
      continue;
    Polynomial Moving(Part.operand(0));
    llvm::erase_if(Moving.Terms, std::not_fn(varies));
    Bounds.push_back(Part.operand(0));
    Margins.push_back(div(Part.operand(0), Moving.content()));
  }
  // A test of the whole index says more than one of a part.
  llvm::stable_sort(Margins, [](Expr A, Expr B) {
    return llvm::count_if(Polynomial(A).Terms, varies) >
           llvm::count_if(Polynomial(B).Terms, varies);
  });
  std::ranges::stable_partition(Margins, [&](Expr Margin) {
    return llvm::none_of(Strides, [&](Expr Stride) { return mentions(Margin, Stride); });
  });
}

Expr Extents::largest(Expr Index) const {
  if (!Index.has(Varying))
    return Index;
  Expr Fixed;
  for (const Expr Margin : Margins) {
    const Expr Left = lessMargin(Index, Margin);
    const Expr Most = Left && isShorter(Left, Index, Margin) ? largest(Left) : Expr();
    if (Most && byArguments(Most))
      return Most;
    Fixed = Fixed ? Fixed : Most;
  }
  if (Fixed && !Fixed.has(GrowsWithGridOrLoop))
    return Fixed;
  const Expr Most = byTerms(Index);
  return Fixed ? Fixed : Most;
}

Expr Extents::bound(Expr Index) const {
  for (const Expr Margin : Bounds) {
    Polynomial Uniform(Margin);
    llvm::erase_if(Uniform.Terms, varies);
    const Expr Size = Uniform.build(Index.context()) + 1;
    if (!byArguments(Size))
      continue;
    for (const Summand &Own : Polynomial(Margin).Terms)
      for (const Summand &Term : Polynomial(Index).Terms)
        if (varies(Own) && Own.Monomial == Term.Monomial && Own.Coefficient < 0 &&
            Term.Coefficient > 0)
          return div(Size * Term.Coefficient, -Own.Coefficient);
  }
  return {};
}

Expr Extents::byTerms(Expr Index) const {
  const Polynomial Whole(Index);
  Expr Most = Index.context().constant(Whole.Constant);
  for (const auto &[Monomial, Coefficient] : Whole.Terms) {
    const bool Divides = (Monomial.is(ExprKind::Div) || Monomial.is(ExprKind::Mod)) &&
                         !Monomial.operand(1).has(Varying) && Coefficient > 0;
    Expr Own = Monomial.has(Varying) ? Expr() : Monomial;
    if (!Own && Divides && Monomial.is(ExprKind::Mod))
      Own = Monomial.operand(1) - 1;
    else if (const Expr Top = !Own && Divides ? largest(Monomial.operand(0)) : Expr())
      Own = div(Top, Monomial.operand(1));
    const Int Largest = (Monomial * Coefficient).range().Hi;
    if (!Own && Largest >= power2(24))
      return {};
    Most = Own ? Most + Own * Coefficient : Most + Largest;
  }
  return Most;
}

} // namespace gpurace::analysis
