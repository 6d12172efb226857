#include "analysis/conditions/Multiples.h"

#include "ir/Polynomial.h"
#include "support/Budgets.h"

#include "llvm/ADT/STLExtras.h"

namespace gpurace::analysis {
using namespace ir;

namespace {

/// What a block size stands for, where a size is rounded up to an open one.
constexpr Int OpenUnit = 32;

/// The units that a size is rounded up to, as in `(n + c - 1) / c` or `n / c + (n % c != 0)`.
void addRoundings(llvm::ArrayRef<Expr> Formulas, Expr Size, std::set<Int> &Units) {
  const auto Add = [&](Expr Division) {
    const Expr By = Division.operand(1), Scale = dividePolynomial(Division.operand(0), Size).first;
    if (!By.isConst())
      Units.insert(OpenUnit);
    else if (const Int Unit = By.value() / gcd(By.value(), Scale.isConst() ? Scale.value() : 1);
             Unit > 1)
      Units.insert(Unit);
  };
  walk(Formulas, [&](Expr Part) {
    if (Part.is(ExprKind::Div) && !Part.has(Varying) && mentions(Part.operand(0), Size) &&
        Polynomial(Part.operand(0)).Constant != 0)
      Add(Part);
    if (Part.is(ExprKind::Ite) && !Part.has(Varying) && Part.operand(0).isLiteral() &&
        (Part.operand(1) - Part.operand(2)).range().within({-1, 1}))
      walk(Part.operand(0), [&](Expr Inner) {
        if (Inner.is(ExprKind::Mod) && mentions(Inner.operand(0), Size))
          Add(Inner);
        return true;
      });
    return true;
  });
}

/// Whether a flag keeps one launch from making both accesses.
bool inOtherMode(const Access &A, const Access &B) {
  return llvm::any_of(conjuncts(A.Guard), [&](Expr Test) {
    return !Test.has(Varying) && variablesIn(Test).size() == 1 &&
           variablesIn(Test).front().range().within({0, 1}) && entails(B.Guard, ~Test);
  });
}

/// What the code does about a size that is not round.
class Remainders {
public:
  Remainders(const Kernel &K, const Access &Racy, Expr Size) {
    std::vector<Expr> All(K.LaunchFacts), Guards;
    for (const Fact &Each : K.Facts)
      if (Each.Stated)
        All.push_back(Each.Holds);
    for (const Access &A : K.Accesses) {
      llvm::append_values(All, A.Guard, A.At.Offset);
      if (A.At.In == Racy.At.In && A.Writes && !inOtherMode(A, Racy))
        Guards.push_back(unwrapped(A.Guard));
    }
    addRoundings(All, Size, Rounded);
    for (const Expr Guard : Guards)
      for (const Expr Test : conjuncts(Guard))
        addTest(Test, Size);
  }

  /// Whether the code is written for a size that is no multiple of this.
  bool invite(Int Unit) const {
    return (Step != 0 && Step % Unit != 0) ||
           llvm::any_of(Rounded, [&](Int Each) { return Unit % Each == 0; });
  }
  bool isRoundedUp() const { return !Rounded.empty(); }

private:
  /// `4 * i < n` lets an access of four elements through, and so does nothing for `n % 4`.
  void addTest(Expr Test, Expr Size) {
    if (!Test.is(ExprKind::Ge0) || !Test.has(VariesByThread | VariesByIteration))
      return;
    // A tail loop runs over the remainder.
    for (const auto &[Monomial, Coefficient] : Polynomial(Test.operand(0)).Terms)
      if (Monomial.operands().size() == 2 && Monomial.operand(0) == Size &&
          Monomial.operand(1).isConst() &&
          (Monomial.is(ExprKind::Mod) || (Monomial.is(ExprKind::Div) && Coefficient < 0)))
        Rounded.insert(Monomial.operand(1).value());
    const auto [Scale, Rest] = dividePolynomial(Test.operand(0), Size);
    Polynomial Index(Rest);
    llvm::erase_if(Index.Terms, [](const Summand &Term) { return !Term.Monomial.has(Varying); });
    if (Scale.isConst(1) && !Index.Terms.empty() && !mentions(Rest, Size))
      Step = gcd(Step, Index.content());
  }

  std::set<Int> Rounded;
  /// The finest step in which a guard compares an index with the size, or 0.
  Int Step = 0;
};

} // namespace

llvm::SmallVector<PreconditionSet, 2> multiples(const Queries &Q, const Candidate &Race) {
  const Kernel &K = Q.K;
  const Access &Racy = Race.Events[1].as<Access>();
  llvm::SmallVector<PreconditionSet, 2> Choices;
  if (Racy.At.In->Where != Space::Global)
    return Choices;
  std::set<Int> Units;
  llvm::DenseSet<Expr> Divided;
  bool Bitwise = false;
  walk(Race.Collision, [&](Expr Part) {
    Bitwise |= Part.is(ExprKind::BitAnd) || Part.is(ExprKind::BitXor) || Part.is(ExprKind::Ite);
    if (Part.is(ExprKind::Div) && Part.operand(1).isConst()) {
      Units.insert(Part.operand(1).value());
      Divided.insert_range(variablesIn(Part));
      // Half a row that is read in pairs.
      for (const Summand &Term : Polynomial(unwrapped(Part.operand(0))).Terms)
        if (Term.Monomial.is(ExprKind::Div) && Term.Monomial.operand(1).isConst())
          Units.insert(Part.operand(1).value() * Term.Monomial.operand(1).value());
    }
    if (Part.is(ExprKind::Ge0))
      for (const Int Coefficient : Part.operand(0).node()->Coefficients)
        Units.insert(magnitude(Coefficient));
    return true;
  });
  std::vector<std::pair<Expr, Remainders>> Open;
  for (const Expr Variable : variablesIn(Race.Collision))
    if (isInput(Variable) && Variable.range().Hi > 1 &&
        (Q.Extents.contains(Variable) || Divided.contains(Variable) ||
         llvm::any_of(K.LaunchFacts, [&](Expr Holds) {
           return Holds.has(GrowsWithGridOrLoop) && mentions(Holds, Variable);
         })))
      Open.emplace_back(Variable, Remainders(K, Racy, Variable));

  for (const Int Unit : Units) {
    PreconditionSet Each;
    for (const auto &[Size, Handled] : Open)
      if (Unit >= 2 && Unit <= Int{budget::ConditionMultiple.Value} && Unit <= Size.range().Hi &&
          !Handled.invite(Unit))
        Each.push_back({eq0(mod(Size, Unit)), Size, Unit});
    if (!Each.empty() && !Q.C.Budgets.exceeds(Choices.size() + 1, budget::ConditionChoices))
      Choices.push_back(std::move(Each));
  }
  for (const auto &[Size, Handled] : Open) {
    if (!Bitwise || Handled.isRoundedUp())
      continue;
    llvm::SmallVector<Expr, 32> Powers;
    for (unsigned Bit = 0; Bit < std::min(32U, bitLength(Size.range().Hi)); ++Bit)
      Powers.push_back(eq(Size, power2(Bit)));
    Choices.push_back({{anyOf(Q.C, Powers), Size}});
  }
  return Choices;
}

} // namespace gpurace::analysis
