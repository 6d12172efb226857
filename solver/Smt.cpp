#include "solver/Smt.h"

#include "ir/Polynomial.h"

#include "llvm/ADT/STLExtras.h"

#include <z3++.h>

namespace gpurace::solver {
using namespace ir;

namespace {

/// Bit-vectors are tried up to this width, and tried first up to the second.
constexpr unsigned MaxWidth = 72, MaxCheapWidth = 40;
/// As integers, a bitwise operation is spelt out up to this many bits.
constexpr unsigned MaxSpeltBits = 12;
/// In case some procedure of Z3 counts no resources. It is far above what the count allows.
constexpr unsigned BackstopMilliseconds = 20'000;

unsigned signedWidth(Range Bounds) {
  return Bounds.finite() ? bitLength(std::max({Bounds.Hi, ~Bounds.Lo, Int{1}})) + 1 : 128;
}

bool isNonLinear(Expr A) {
  const bool Divides = A.is(ExprKind::Div) || A.is(ExprKind::Mod);
  return A.is(ExprKind::Product) || (Divides && !A.operand(1).isConst());
}

/// With a width, every value is a signed bit-vector that wide, and nothing can wrap.
class Encoder {
public:
  Encoder(z3::context &Z3, z3::solver &Into, unsigned Width) : Z3(Z3), Into(Into), Width(Width) {}

  z3::expr operator()(Expr A) {
    if (const auto Found = Done.find(A); Found != Done.end())
      return Found->second;
    const z3::expr Encoded = encode(A);
    Done.try_emplace(A, Encoded);
    return Encoded;
  }

  Model read(const z3::model &Found) {
    Model Values;
    for (const auto &[A, Encoded] : Done) {
      if (!A.is(ExprKind::Apply))
        continue;
      const z3::expr Number = Found.eval(Width != 0 ? z3::bv2int(Encoded, true) : Encoded, true);
      const llvm::StringRef Digits = Z3_get_numeral_string(Z3, Number);
      Int Value = 0;
      for (const char Digit : Digits.ltrim('-'))
        Value = Value * 10 + (Digit - '0');
      Values[A] = Digits.starts_with("-") ? -Value : Value;
    }
    return Values;
  }

private:
  z3::expr number(Int Value) {
    return Width != 0 ? Z3.bv_val(toString(Value).c_str(), Width)
                      : Z3.int_val(toString(Value).c_str());
  }

  z3::expr_vector operands(Expr A) {
    z3::expr_vector Encoded(Z3);
    for (const Expr Operand : A.operands())
      Encoded.push_back((*this)(Operand));
    return Encoded;
  }

  z3::expr encode(Expr A) {
    const z3::expr_vector Of = operands(A);
    // A step of Z3 on non-linear integers can take minutes, and `Arithmetic` has done better.
    if (Width == 0 && isNonLinear(A))
      return uninterpreted(A, "n" + std::to_string(static_cast<unsigned>(A.kind())), Of);
    switch (A.kind()) {
    case ExprKind::Const:
    case ExprKind::Sum: {
      z3::expr Sum = number(A.value());
      for (const auto [Index, Coefficient] : llvm::enumerate(A.node()->Coefficients))
        Sum = Coefficient > 0 ? Sum + number(Coefficient) * Of[Index]
                              : Sum - number(-Coefficient) * Of[Index];
      return Sum;
    }
    case ExprKind::Product: {
      z3::expr Product = Of[0];
      for (unsigned I = 1; I < Of.size(); ++I)
        Product = Product * Of[I];
      return Product;
    }
    case ExprKind::Apply:
      return uninterpreted(A, "f" + std::to_string(A.symbol().Id), Of);
    case ExprKind::Div:
    case ExprKind::Mod:
      return divide(A, Of[0], Of[1]);
    case ExprKind::Ite:
      return z3::ite(Of[0], Of[1], Of[2]);
    case ExprKind::BitAnd:
    case ExprKind::BitXor:
    case ExprKind::Popcount:
      return Width != 0 ? onBits(A, Of) : onDigits(A, Of);
    case ExprKind::Ge0:
      return Of[0] >= number(0);
    case ExprKind::Eq0:
      return Of[0] == number(0);
    case ExprKind::Ne0:
      return Of[0] != number(0);
    case ExprKind::True:
    case ExprKind::And:
      return z3::mk_and(Of);
    case ExprKind::False:
    case ExprKind::Or:
      return z3::mk_or(Of);
    }
    llvm_unreachable("every kind is listed");
  }

  z3::expr uninterpreted(Expr A, const std::string &Name, const z3::expr_vector &Of) {
    const Range Bounds = A.range();
    z3::sort_vector Domain(Z3);
    for (const z3::expr Operand : Of)
      Domain.push_back(Operand.get_sort());
    // Clear high bits that are plain to see keep the circuits small.
    const unsigned Own = signedWidth(Bounds) - (Bounds.Lo >= 0 ? 1 : 0);
    z3::expr Value =
        Z3.function(Name.c_str(), Domain, Width != 0 ? Z3.bv_sort(Own) : Z3.int_sort())(Of);
    if (Width > Own)
      Value = Bounds.Lo >= 0 ? z3::zext(Value, Width - Own) : z3::sext(Value, Width - Own);
    if (Bounds.Lo > -Infinity)
      Into.add(Value >= number(Bounds.Lo));
    if (Bounds.Hi < Infinity)
      Into.add(Value <= number(Bounds.Hi));
    return Value;
  }

  z3::expr divide(Expr A, const z3::expr &Top, const z3::expr &Bottom) {
    const bool Quotient = A.is(ExprKind::Div);
    const Expr By = A.operand(1);
    z3::expr Value = Quotient ? Top / Bottom : z3::mod(Top, Bottom);
    if (Width != 0) {
      if (By.isConst() && (By.value() & (By.value() - 1)) == 0)
        return Quotient ? z3::ashr(Top, number(bitLength(By.value()) - 1))
                        : Top & number(By.value() - 1);
      if (A.operand(0).range().Lo >= 0 && By.range().Lo > 0)
        return Quotient ? z3::udiv(Top, Bottom) : z3::urem(Top, Bottom);
      const z3::expr Rest = z3::smod(Top, z3::ite(Bottom < number(0), -Bottom, Bottom));
      Value = Quotient ? (Top - Rest) / Bottom : Rest;
    }
    return By.range().contains(0) ? z3::ite(Bottom == number(0), Quotient ? number(0) : Top, Value)
                                  : Value;
  }

  z3::expr onBits(Expr A, const z3::expr_vector &Of) {
    if (!A.is(ExprKind::Popcount))
      return A.is(ExprKind::BitAnd) ? Of[0] & Of[1] : Of[0] ^ Of[1];
    z3::expr Sum = number(0);
    for (unsigned Bit = 0; Bit < A.range().Hi; ++Bit)
      Sum = Sum + (z3::ashr(Of[0], number(std::min(Bit, Width - 1))) & number(1));
    return Sum;
  }

  z3::expr onDigits(Expr A, const z3::expr_vector &Of) {
    Range All = Range::point(0);
    for (const Expr Operand : A.operands())
      All = All.join(Operand.range());
    if (!All.within(Range::ofUnsigned(MaxSpeltBits)))
      return uninterpreted(A, "b" + std::to_string(static_cast<unsigned>(A.kind())), Of);
    z3::expr Sum = number(0);
    for (unsigned Bit = 0; Bit < bitLength(All.Hi); ++Bit) {
      const auto Set = [&](int I) { return z3::mod(Of[I] / number(power2(Bit)), 2) == 1; };
      if (A.is(ExprKind::Popcount))
        Sum = Sum + z3::ite(Set(0), number(1), number(0));
      else
        Sum = Sum + z3::ite(A.is(ExprKind::BitAnd) ? Set(0) && Set(1) : Set(0) != Set(1),
                            number(power2(Bit)), number(0));
    }
    return Sum;
  }

  z3::context &Z3;
  z3::solver &Into;
  unsigned Width;
  llvm::DenseMap<Expr, z3::expr> Done;
};

Answer checkAs(z3::context &Z3, unsigned Width, Expr Formula, unsigned Work, Model *Values,
               llvm::ArrayRef<Expr> Wishes) {
  z3::solver Solver(Z3, z3::solver::simple());
  z3::params Limits(Z3);
  Limits.set("rlimit", Work);
  Limits.set("timeout", BackstopMilliseconds);
  Limits.set("ctrl_c", false);
  // These cuts count no resources, and can take seconds.
  Limits.set("arith.enable_hnf", false);
  Solver.set(Limits);
  Encoder Encode(Z3, Solver, Width);
  Solver.add(Encode(Formula));
  z3::expr_vector Wished(Z3);
  for (const Expr Wish : Wishes)
    Wished.push_back(Encode(Wish));

  const z3::check_result Result = Solver.check();
  if (Result != z3::sat)
    return Result == z3::unsat ? Answer::Unsatisfiable : Answer::Unknown;
  if (!Values)
    return Answer::Satisfiable;
  z3::model Best = Solver.get_model();
  for (const z3::expr Wish : Wished) {
    Solver.push();
    Solver.add(Wish);
    if (Best.eval(Wish, true).is_true())
      continue;
    if (Solver.check() == z3::sat)
      Best = Solver.get_model();
    else
      Solver.pop();
  }
  *Values = Encode.read(Best);
  return Answer::Satisfiable;
}

} // namespace

Difficulty::Difficulty(Expr Formula) {
  walk(Formula, [this](Expr Part) {
    NonLinear |= isNonLinear(Part);
    Bitwise |= Part.kind() >= ExprKind::BitAnd && Part.kind() <= ExprKind::Popcount;
    Width = std::max(Width, signedWidth(Part.range()) + 1);
    return true;
  });
}

Smt::Smt() = default;
Smt::~Smt() = default;

Answer Smt::check(Expr Formula, unsigned Work, Model *Values, llvm::ArrayRef<Expr> Wishes) {
  Difficulty Hard(Formula);
  for (const Expr Wish : Wishes)
    Hard.Width = std::max(Hard.Width, Difficulty(Wish).Width);
  llvm::SmallVector<unsigned, 2> Widths;
  if (!Hard.NonLinear || !Values)
    Widths.push_back(0);
  if (Hard.Width <= (Hard.Bitwise && !Hard.NonLinear ? MaxWidth : MaxCheapWidth))
    Widths.insert(Hard.Bitwise ? Widths.begin() : Widths.end(), Hard.Width);
  for (const unsigned Width : Widths) {
    if (!Z3)
      Z3 = std::make_unique<z3::context>();
    try {
      // A step on bits is far cheaper than one on integers.
      const unsigned Factor = Width == 0 ? 1 : (Hard.NonLinear ? 3 : 10);
      const Answer Result = checkAs(*Z3, Width, Formula, Work * Factor, Values, Wishes);
      Done += Result == Answer::Unknown ? Work : Work / 20;
      const bool Relaxed = Width == 0 && Hard.NonLinear;
      if (Result == Answer::Unsatisfiable || (Result == Answer::Satisfiable && !Relaxed))
        return Result;
    } catch (const z3::exception &) {
      // Z3 throws when the limit strikes outside a check.
      continue;
    }
  }
  return Answer::Unknown;
}

} // namespace gpurace::solver
