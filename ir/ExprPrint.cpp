// Expressions in the syntax of C.
#include "ir/Polynomial.h"
#include "support/Budgets.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/ScopedPrinter.h"

namespace gpurace::ir {
namespace {

class Printer {
public:
  explicit Printer(llvm::raw_ostream &Out) : Out(Out) {}

  void print(Expr A) {
    // A shared part is printed each time that it is used, so a large expression is cut short.
    if (++Printed > budget::PrintedNodes) {
      Out << "...";
      return;
    }
    switch (A.kind()) {
    case ExprKind::Const:
    case ExprKind::Sum:
      return printSum(Polynomial(A));
    case ExprKind::Apply:
      return printCall(A.symbol().Name, A);
    case ExprKind::Popcount:
      return printCall("popcount", A);
    case ExprKind::Ite:
      printOperand(A.operand(0));
      Out << " ? ";
      return printJoined(A.operands().drop_front(), " : ");
    case ExprKind::True:
    case ExprKind::False:
      Out << (A.isTrue() ? "true" : "false");
      return;
    case ExprKind::Ge0:
    case ExprKind::Eq0:
    case ExprKind::Ne0:
      return printComparison(A);
    default:
      return printJoined(A.operands(), spelling(A.kind()));
    }
  }

private:
  static llvm::StringRef spelling(ExprKind Kind) {
    static constexpr std::pair<ExprKind, llvm::StringLiteral> Spellings[] = {
        {ExprKind::Product, " * "}, {ExprKind::Div, " / "},    {ExprKind::Mod, " % "},
        {ExprKind::BitAnd, " & "},  {ExprKind::BitXor, " ^ "}, {ExprKind::Ge0, " >= "},
        {ExprKind::Eq0, " == "},    {ExprKind::Ne0, " != "},   {ExprKind::And, " && "},
        {ExprKind::Or, " || "}};
    return llvm::find_if(Spellings, [Kind](const auto &Row) { return Row.first == Kind; })->second;
  }

  void printOperand(Expr A) {
    const bool Bare = A.isConst() || A.is(ExprKind::Apply) || A.isLiteral();
    Out << (Bare ? "" : "(");
    print(A);
    Out << (Bare ? "" : ")");
  }

  void printJoined(llvm::ArrayRef<Expr> Parts, llvm::StringRef Between) {
    llvm::interleave(Parts, Out, [this](Expr Part) { printOperand(Part); }, Between);
  }

  void printCall(llvm::StringRef Name, Expr A) {
    Out << Name;
    if (A.operands().empty())
      return;
    Out << '(';
    llvm::interleaveComma(A.operands(), Out, [this](Expr Part) { print(Part); });
    Out << ')';
  }

  void printSum(const Polynomial &Sum) {
    for (const auto [Index, Term] : llvm::enumerate(Sum.Terms)) {
      if (Index > 0 || Term.Coefficient < 0)
        Out << (Index == 0 ? "-" : (Term.Coefficient < 0 ? " - " : " + "));
      if (magnitude(Term.Coefficient) != 1)
        Out << toString(magnitude(Term.Coefficient)) << " * ";
      const bool Alone = Sum.Terms.size() == 1 && Sum.Constant == 0 && Term.Coefficient == 1 &&
                         Term.Monomial.is(ExprKind::Mod);
      if (Alone)
        print(Term.Monomial);
      else
        printJoined(factors(Term.Monomial), " * ");
    }
    if (Sum.Terms.empty())
      Out << toString(Sum.Constant);
    else if (Sum.Constant != 0)
      Out << (Sum.Constant < 0 ? " - " : " + ") << toString(magnitude(Sum.Constant));
  }

  /// With positive coefficients on both sides.
  void printComparison(Expr A) {
    Polynomial Left, Right;
    const Polynomial Whole(A.operand(0));
    for (const auto [Monomial, Coefficient] : Whole.Terms)
      (Coefficient > 0 ? Left : Right).add(Monomial, magnitude(Coefficient));
    // The simplifier writes `n % 4 == 0` as an inequality.
    if (A.is(ExprKind::Ge0) && Left.Terms.empty() && Right.Terms.size() == 1 &&
        Right.Terms[0].Monomial.is(ExprKind::Mod) && A.operand(0).range().Hi == 0 &&
        Whole.Constant == 0) {
      printSum(Right);
      Out << " == 0";
      return;
    }
    const bool Strict = A.is(ExprKind::Ge0) && Whole.Constant == -1;
    if (Left.Terms.empty())
      Left.Constant = Whole.Constant + Strict;
    else
      Right.Constant = -Whole.Constant - Strict;
    printSum(Left);
    Out << (Strict ? " > " : spelling(A.kind()));
    printSum(Right);
  }

  llvm::raw_ostream &Out;
  unsigned Printed = 0;
};

} // namespace

llvm::raw_ostream &operator<<(llvm::raw_ostream &Out, Expr A) {
  Printer(Out).print(A);
  return Out;
}

std::string toString(Expr A) { return llvm::to_string(A); }

} // namespace gpurace::ir
