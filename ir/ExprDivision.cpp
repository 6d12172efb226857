// Quotients and remainders. A chain of them by constants ends as `mod(div(x, a), b)`, so that a
// digit of an index has one form however the source reached it.
#include "ir/Polynomial.h"
#include "support/Budgets.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::ir {
namespace {

/// `Radix * High + Low`, with `Low` from 0 to `Radix - 1`.
struct Digits {
  Int Radix;
  Expr High, Low;
};

/// Splits at a proper divisor of `Modulus`, where the low part cannot carry into the high one.
std::optional<Digits> splitWithoutCarry(Context &C, const Polynomial &A, Int Modulus) {
  llvm::SmallVector<Int, 6> Radixes;
  for (const Summand &Term : A.Terms)
    Radixes.push_back(gcd(Term.Coefficient, Modulus));
  llvm::sort(Radixes, std::greater<>());
  for (const Int Radix : Radixes) {
    if (Radix == 1)
      break;
    Polynomial Low = A;
    Polynomial High = Low.extractMultiples(Radix);
    const Range Carry = floorDiv(Low.range(), Radix);
    if (Carry.Lo != Carry.Hi)
      continue;
    High.Constant += Carry.Lo;
    Low.Constant -= Carry.Lo * Radix;
    return Digits{Radix, High.build(C), Low.build(C)};
  }
  return std::nullopt;
}

bool isByConstant(Expr A, ExprKind Kind) { return A.is(Kind) && A.operand(1).isConst(); }

/// `Rest` has no term that `By` divides.
Expr divideRest(Context &C, const Polynomial &Rest, Int By) {
  const Range Bounds = floorDiv(Rest.range(), By);
  if (Bounds.Lo == Bounds.Hi)
    return C.constant(Bounds.Lo);
  if (const std::optional<Digits> Split = splitWithoutCarry(C, Rest, By))
    return div(Split->High, By / Split->Radix);
  if (Rest.Terms.size() == 1 && Rest.Terms[0].Coefficient == 1) {
    const Expr Only = Rest.Terms[0].Monomial;
    if (isByConstant(Only, ExprKind::Div) && Only.operand(1).value() < power2(64))
      return div(Only.operand(0) + Only.operand(1) * Rest.Constant, Only.operand(1) * By);
    if (Rest.Constant == 0 && isByConstant(Only, ExprKind::Mod) &&
        Only.operand(1).value() % By == 0)
      return mod(div(Only.operand(0), By), Only.operand(1).value() / By);
    if (isSmallChoice(Only))
      return ite(Only.operand(0), div(Only.operand(1) + Rest.Constant, By),
                 div(Only.operand(2) + Rest.Constant, By));
  }
  return C.make(ExprKind::Div, {Rest.build(C), C.constant(By)}, Bounds);
}

Int largest(Range A) { return std::max(magnitude(A.Lo), magnitude(A.Hi)); }

bool isBelow(Expr A, Expr B) {
  return A.range().Lo >= 0 && (A.range().Hi < B.range().Lo ||
                               (A.is(ExprKind::Mod) && A.operand(1) == B && B.range().Lo > 0));
}

/// `A / B`, where `A` is a multiple of `B` as a polynomial.
Expr exactQuotient(Expr A, Expr B) {
  const auto [Quotient, Rest] = dividePolynomial(A, B);
  return Rest.isConst(0) ? Quotient : Expr();
}

/// `x % r + r * (x / r % m)` is `x % (r * m)`: a word that was taken apart into its bytes.
Expr joinDigits(Expr Sum, Summand Low) {
  const Expr Whole = Low.Monomial.operand(0);
  const Int Radix = Low.Monomial.operand(1).value();
  for (const auto [High, Coefficient] : Polynomial(Sum).Terms) {
    const bool IsDigit = isByConstant(High, ExprKind::Mod);
    if (Coefficient % Radix != 0 || Coefficient / Radix != Low.Coefficient ||
        (IsDigit ? High.operand(0) : High) != div(Whole, Radix))
      continue;
    const Expr Both = IsDigit ? mod(Whole, checkedMul(Radix, High.operand(1).value())) : Whole;
    const Expr Joined = Sum + (Both - Low.Monomial - High * Radix) * Low.Coefficient;
    if (Joined.weight() < Sum.weight())
      return Joined;
  }
  return {};
}

} // namespace

bool isSmallChoice(Expr A) {
  return A.is(ExprKind::Ite) && A.weight() < budget::ConstantChoiceSize && A.operand(1).isConst() &&
         (A.operand(2).isConst() || isSmallChoice(A.operand(2)));
}

Expr div(Expr A, Int B) {
  if (B <= 1)
    return B == 1 ? A : (B == 0 ? A.context().constant(0) : -div(A, -B));
  Polynomial Rest(A);
  Polynomial Quotient = Rest.extractMultiples(B);
  return Quotient.add(divideRest(A.context(), Rest, B)).build(A.context());
}

Expr mod(Expr A, Int B) {
  if (B <= 0)
    return B == 0 ? A : mod(A, -B);
  Context &C = A.context();
  Polynomial Rest(A);
  Rest.extractMultiples(B);
  llvm::erase_if(Rest.Terms, [B](const Summand &Term) {
    return checkedMul(Term.Coefficient, knownMultiple(Term.Monomial)) % B == 0;
  });
  if (const Range Period = floorDiv(Rest.range(), B); Period.Lo == Period.Hi)
    return Rest.build(C) - Period.Lo * B;
  if (const std::optional<Digits> Split = splitWithoutCarry(C, Rest, B))
    return mod(Split->High, B / Split->Radix) * Split->Radix + Split->Low;
  for (const auto [Monomial, Coefficient] : Rest.Terms) {
    if (magnitude(Coefficient) > B)
      return mod(Rest.build(C) - Monomial * (Coefficient / B * B), B);
    if (isByConstant(Monomial, ExprKind::Mod) &&
        checkedMul(Coefficient, Monomial.operand(1).value()) % B == 0)
      return mod(Rest.build(C) + (Monomial.operand(0) - Monomial) * Coefficient, B);
  }
  if (const auto [Only, Times] = Rest.Terms.front(); Rest.Terms.size() == 1 && isSmallChoice(Only))
    return ite(Only.operand(0), mod(Only.operand(1) * Times + Rest.Constant, B),
               mod(Only.operand(2) * Times + Rest.Constant, B));
  return C.make(ExprKind::Mod, {Rest.build(C), C.constant(B)}, {0, B - 1});
}

Expr div(Expr A, Expr B) {
  if (B.isConst())
    return div(A, B.value());
  Context &C = A.context();
  if (A.isConst(0) || isBelow(A, B))
    return C.constant(0);
  if (A.isConst() && isSmallChoice(B))
    return ite(B.operand(0), div(A, B.operand(1)), div(A, B.operand(2)));
  const Range Top = A.range(), Bottom = B.range();
  if (!Bottom.contains(0))
    if (const auto [Quotient, Rest] = dividePolynomial(A, B);
        !Quotient.isConst(0) && (Rest.isConst(0) || isBelow(Rest, B)))
      return Quotient;
  if (Bottom.Lo >= 0 && A.is(ExprKind::Div) && !A.operand(1).isConst() &&
      A.operand(1).range().Lo >= 0)
    return div(A.operand(0), A.operand(1) * B);
  if (Bottom.Lo >= 0 && A.is(ExprKind::Mod))
    if (const Expr Digits = exactQuotient(A.operand(1), B); Digits && Digits.range().Lo >= 0)
      return mod(div(A.operand(0), B), Digits);
  Range Bounds{-largest(Top), largest(Top)};
  if (Top.Lo >= 0 && Bottom.Lo >= 0)
    Bounds = {0, floorDiv(Top, std::max<Int>(Bottom.Lo, 1)).Hi};
  return C.make(ExprKind::Div, {A, B}, Bounds);
}

Expr mod(Expr A, Expr B) {
  if (B.isConst())
    return mod(A, B.value());
  if (A.isConst(0) || isBelow(A, B))
    return A;
  if (const auto [Quotient, Rest] = dividePolynomial(A, B);
      !Quotient.isConst(0) && (Rest.isConst(0) || isBelow(Rest, B)))
    return Rest;
  if (A.is(ExprKind::Mod) && exactQuotient(A.operand(1), B))
    return mod(A.operand(0), B);
  const Int Most = largest(B.range());
  Range Bounds{0, Most == Infinity ? Most : Most - 1};
  if (B.range().contains(0))
    Bounds = Bounds.join(A.range());
  if (A.range().Lo >= 0)
    Bounds.Hi = std::min(Bounds.Hi, A.range().Hi);
  return A.context().make(ExprKind::Mod, {A, B}, Bounds);
}

Expr truncDiv(Expr A, Expr B) {
  if (A.range().Lo >= 0 || (B.isConst() && !B.isConst(0) && knownMultiple(A) % B.value() == 0))
    return div(A, B);
  return ite(ge0(A), div(A, B), -div(-A, B));
}

Expr truncRem(Expr A, Expr B) {
  return A.range().Lo >= 0 ? mod(A, B) : ite(ge0(A), mod(A, B), -mod(-A, B));
}

Expr recombine(Expr A) {
  if (!A.is(ExprKind::Sum) || A.operands().size() < 2 ||
      A.operands().size() > budget::RecombinedTerms)
    return A;
  const Polynomial Whole(A);
  for (const auto [Monomial, Coefficient] : Whole.Terms)
    for (const Expr Atom : factors(Monomial)) {
      if (Atom == Monomial && isByConstant(Atom, ExprKind::Mod))
        if (const Expr Joined = joinDigits(A, {Monomial, Coefficient}))
          return recombine(Joined);
      if (!Atom.is(ExprKind::Div))
        continue;
      const Expr Top = Atom.operand(0), Bottom = Atom.operand(1);
      const Expr Scale = *divideMonomial(Monomial, Atom) * Coefficient;
      Expr Times;
      if (!Bottom.isConst())
        Times = dividePolynomial(Scale, Bottom).first;
      else if (Coefficient % Bottom.value() == 0)
        Times = div(Scale, Bottom);
      if (!Times || Times.isConst(0))
        continue;
      const Expr Rewritten = A - Times * (Bottom * Atom + mod(Top, Bottom) - Top);
      if (Rewritten.weight() + Top.weight() < A.weight())
        return recombine(Rewritten);
    }
  return A;
}

} // namespace gpurace::ir
