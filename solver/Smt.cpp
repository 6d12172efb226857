#include "solver/Smt.h"

#include "support/Budgets.h"

#include "ir/Polynomial.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <z3++.h>

namespace gpurace::solver {
using namespace ir;

namespace {

unsigned signedWidth(Range Bounds) {
  return Bounds.finite() ? bitLength(std::max({Bounds.Hi, ~Bounds.Lo, Int{1}})) + 1 : 128;
}

bool isNonLinear(Expr A) {
  const bool Divides = A.is(ExprKind::Div) || A.is(ExprKind::Mod);
  return A.is(ExprKind::Product) || (Divides && !A.operand(1).isConst());
}

/// Gives formulas to one Z3 solver. With a `Width`, each value is a signed bit-vector so wide that
/// nothing wraps. With none it is an integer, and unless `Exact`, non-linear and wide bitwise
/// operations are uninterpreted functions.
class Encoder {
public:
  Encoder(z3::context &Z3, unsigned Width, bool Exact = false)
      : Z3(Z3), Into(Z3, z3::solver::simple()), Width(Width), Exact(Exact) {}

  Answer check(Expr Formula, unsigned Work, Model *Values,
               llvm::ArrayRef<Expr> SoftConstraints = {}) {
    z3::params Limits(Z3);
    Limits.set("rlimit", Work);
    // The timer is for procedures that count no resources. It needs a thread, which would not
    // survive the fork that precedes an exact check.
    if (!Exact)
      Limits.set("timeout", unsigned{budget::Z3Milliseconds});
    Limits.set("ctrl_c", false);
    // These cuts count no resources, and can take seconds.
    Limits.set("arith.enable_hnf", false);
    Into.set(Limits);
    Into.add((*this)(Formula));
    const z3::expr_vector Soft = encodeAll(SoftConstraints);

    const z3::check_result Result = Into.check();
    if (Result != z3::sat)
      return Result == z3::unsat ? Answer::Unsatisfiable : Answer::Unknown;
    if (!Values)
      return Answer::Satisfiable;
    z3::model Best = Into.get_model();
    for (const z3::expr Each : Soft) {
      Into.push();
      Into.add(Each);
      if (Best.eval(Each, true).is_true())
        continue;
      if (Into.check() == z3::sat)
        Best = Into.get_model();
      else
        Into.pop();
    }
    *Values = read(Best);
    return Answer::Satisfiable;
  }

  std::string toSmtLib(Expr Formula, Answer Status) {
    Into.add((*this)(Formula));
    const std::string Text =
        Into.to_smt2(std::array{"unsat", "sat", "unknown"}[static_cast<unsigned>(Status)]);
    // The first line is an empty comment.
    return Text.substr(Text.find('\n') + 1);
  }

private:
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
        Value = checkedAdd(checkedMul(10, Value), Digit - '0');
      Values[A] = Digits.starts_with("-") ? -Value : Value;
    }
    return Values;
  }

  z3::expr number(Int Value) {
    return Width != 0 ? Z3.bv_val(toString(Value).c_str(), Width)
                      : Z3.int_val(toString(Value).c_str());
  }

  z3::expr_vector encodeAll(llvm::ArrayRef<Expr> All) {
    z3::expr_vector Encoded(Z3);
    for (const Expr Each : All)
      Encoded.push_back((*this)(Each));
    return Encoded;
  }

  z3::expr encode(Expr A) {
    const z3::expr_vector Of = encodeAll(A.operands());
    // A step of Z3 on non-linear integers can take minutes, and `Arithmetic` has done better.
    if (Width == 0 && !Exact && isNonLinear(A))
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
      return Exact ? application(A, Of) : uninterpreted(A, "f" + std::to_string(A.symbol().Id), Of);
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

  /// Under its own name, and with all that its symbol states.
  z3::expr application(Expr A, const z3::expr_vector &Of) {
    const Symbol &Is = A.symbol();
    std::string Name = Is.Name + "!" + std::to_string(Is.Id);
    std::ranges::replace_if(
        Name, [](char C) { return !llvm::isPrint(C) || C == '|' || C == '\\'; }, '_');
    const z3::expr Value = uninterpreted(A, Name, Of);
    if (Is.Multiple > 1)
      Into.add(z3::mod(Value, number(Is.Multiple)) == 0);
    if (Is.Placed && A.isVariable()) {
      for (const z3::expr &Other : Addresses)
        Into.add(Value != Other);
      Addresses.push_back(Value);
    }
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

  /// From integers of `Bits` bits to bit-vectors, and back.
  z3::expr throughBits(Expr A, const z3::expr_vector &Of, unsigned Bits) {
    if (!A.is(ExprKind::Popcount)) {
      const z3::expr X = z3::int2bv(Bits, Of[0]), Y = z3::int2bv(Bits, Of[1]);
      return z3::bv2int(A.is(ExprKind::BitAnd) ? X & Y : X ^ Y, true);
    }
    z3::expr Sum = number(0);
    for (unsigned Bit = 0; Bit < A.range().Hi; ++Bit)
      Sum = Sum + z3::mod(Of[0] / number(power2(Bit)), 2);
    return Sum;
  }

  z3::expr onDigits(Expr A, const z3::expr_vector &Of) {
    Range All = Range::point(0);
    for (const Expr Operand : A.operands())
      All = All.join(Operand.range());
    if (!All.within(Range::ofUnsigned(budget::SpeltBits)))
      return Exact ? throughBits(A, Of, signedWidth(All))
                   : uninterpreted(A, "b" + std::to_string(static_cast<unsigned>(A.kind())), Of);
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
  z3::solver Into;
  unsigned Width;
  bool Exact;
  std::vector<z3::expr> Addresses;
  llvm::DenseMap<Expr, z3::expr> Done;
};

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

z3::context &Smt::context() {
  if (!Z3)
    Z3 = std::make_unique<z3::context>();
  return *Z3;
}

Answer Smt::checkExactly(Expr Formula, unsigned Work, Model &Values) {
  try {
    return Encoder(context(), 0, true).check(Formula, Work, &Values);
  } catch (const z3::exception &) {
    return Answer::Unknown;
  }
}

std::string Smt::toSmtLib(Expr Formula, Answer Status) {
  return Encoder(context(), 0, true).toSmtLib(Formula, Status);
}

Answer Smt::check(Expr Formula, unsigned Work, Model *Values,
                  llvm::ArrayRef<Expr> SoftConstraints) {
  Difficulty Hard(Formula);
  for (const Expr Soft : SoftConstraints)
    Hard.Width = std::max(Hard.Width, Difficulty(Soft).Width);
  llvm::SmallVector<unsigned, 2> Widths;
  if (!Hard.NonLinear || !Values)
    Widths.push_back(0);
  if (Hard.Width <=
      (Hard.Bitwise && !Hard.NonLinear ? budget::BitVectorWidth : budget::CheapBitVectorWidth))
    Widths.insert(Hard.Bitwise ? Widths.begin() : Widths.end(), Hard.Width);
  for (const unsigned Width : Widths) {
    try {
      // A step on bits is far cheaper than one on integers.
      const unsigned Factor = Width == 0 ? 1 : (Hard.NonLinear ? 3 : 10);
      const Answer Result =
          Encoder(context(), Width).check(Formula, Work * Factor, Values, SoftConstraints);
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
