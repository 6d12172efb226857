// The simplifier never changes a value, and what it claims of one is true.
#include "ir/Polynomial.h"
#include "test/unit/ir/Samples.h"

#include "llvm/ADT/STLExtras.h"

#include <gtest/gtest.h>

namespace gpurace::test {
using namespace ir;

namespace {

std::string checkClaims(Expr Whole, const Samples &Space) {
  std::string Complaint;
  walk(Whole, [&](Expr Part) {
    const Int Multiple = Part.isBool() ? 1 : knownMultiple(Part);
    for (const Int Value : interpret(Part, Space.Points))
      if (!Part.range().contains(Value) || euclidMod(Value, Multiple) != 0)
        Complaint = toString(Part) + " can be " + toString(Value);
    return true;
  });
  return Complaint;
}

std::string checkValues(const Sample &Made, const Samples &Space) {
  if (std::string Complaint = checkClaims(Made.Built, Space); !Complaint.empty())
    return Complaint;
  return interpret(Made.Built, Space.Points) == Made.Values ? "" : "wrong: " + toString(Made.Built);
}

TEST(Simplifier, KeepsTheValuesOfNumbers) {
  EXPECT_EQ("", forSeeds(3000, [](Samples &Space) {
              return checkValues(Space.number(Space.between(1, 5)), Space);
            }));
}

TEST(Simplifier, KeepsTheValuesOfFormulas) {
  EXPECT_EQ("", forSeeds(1500, [](Samples &Space) {
              return checkValues(Space.formula(Space.between(0, 3)), Space);
            }));
}

TEST(Simplifier, KeepsTheDigitsOfAnIndex) {
  EXPECT_EQ("", forSeeds(2000, [](Samples &Space) {
              Sample Digit = Space.index();
              for (unsigned Step = 0; Step < 3; ++Step) {
                const Sample By = Space.number(Space.between(0, 3) / 3);
                const bool High = Space.between(0, 1) == 0;
                Digit.Built = High ? div(Digit.Built, By.Built) : mod(Digit.Built, By.Built);
                for (auto [Value, Divisor] : llvm::zip(Digit.Values, By.Values))
                  Value = High ? euclidDiv(Value, Divisor) : euclidMod(Value, Divisor);
              }
              return checkValues(Digit, Space);
            }));
}

TEST(Simplifier, GivesOneNodeToOneValue) {
  Context C;
  const Expr T = C.variable({"t", {0, 1023}}), N = C.variable({"n", {1, 4096}});
  EXPECT_TRUE((T + N) * (T - N) == T * T - N * N);
  EXPECT_TRUE(bitAnd(T, C.constant(31)) == mod(T, 32));
  EXPECT_TRUE(div(mod(T, 32), 4) == mod(div(T, 4), 8));
  EXPECT_TRUE(recombine(div(T, N) * N + mod(T, N)) == T);
  EXPECT_TRUE((lt(T, 5) & ge(T, 5)).isFalse());
}

TEST(Logic, EntailsOnlyWhatFollows) {
  unsigned Claims = 0;
  EXPECT_EQ("", forSeeds(1500, [&](Samples &Space) -> std::string {
              const Sample A = Space.formula(2), B = Space.formula(Space.between(0, 1));
              if (!entails(A.Built, B.Built))
                return "";
              ++Claims;
              return llvm::equal(A.Values, B.Values, std::less_equal<>())
                         ? ""
                         : toString(A.Built) + " does not give " + toString(B.Built);
            }));
  EXPECT_GT(Claims, 100U);
}

TEST(Rewrite, AssumingKeepsValuesWhereTheFactHolds) {
  EXPECT_EQ("", forSeeds(1500, [](Samples &Space) -> std::string {
              const Sample Fact = Space.formula(1), Other = Space.formula(1), A = Space.number(3);
              const Expr Whole = ite(Fact.Built | Other.Built, A.Built, toInteger(Other.Built));
              const Expr Short = assuming(Fact.Built & ~Other.Built, Whole);
              for (const auto [Index, Point] : llvm::enumerate(Space.Points))
                if (Fact.Values[Index] > Other.Values[Index] &&
                    interpret(Short, Point) != A.Values[Index])
                  return toString(Whole) + " is not " + toString(Short);
              return "";
            }));
}

TEST(Rewrite, SubstitutesAndEvaluates) {
  EXPECT_EQ("", forSeeds(1000, [](Samples &Space) -> std::string {
              const Sample A = Space.number(4), To = Space.number(1);
              const Expr From = Space.Variables[0].Built;
              const Expr Changed = substitute(A.Built, From, To.Built);
              for (auto [Point, Value] : llvm::zip(std::vector(Space.Points), To.Values)) {
                const Int Found = interpret(Changed, Point);
                Point[From] = Value;
                if (From.range().contains(Value) && Found != interpret(A.Built, Point))
                  return toString(A.Built) + " at x = " + toString(To.Built);
              }
              return evaluate(A.Built, Space.Points.back()) == A.Values.back()
                         ? ""
                         : "the value of " + toString(A.Built);
            }));
}

TEST(Polynomial, DividesWithARest) {
  EXPECT_EQ("", forSeeds(1000, [](Samples &Space) -> std::string {
              const Expr A = Space.index().Built, By = Space.number(1).Built;
              const Int Radix = Space.between(1, 12);
              Polynomial Low(A);
              const Expr High = Low.extractMultiples(Radix).build(Space.C);
              if (High * Radix + Low.build(Space.C) != A || Low.Constant / Radix != 0)
                return toString(A) + " by " + toString(Radix);
              if (By.isConst())
                return "";
              const auto [Quotient, Rest] = dividePolynomial(A, By);
              return Quotient * By + Rest == A ? "" : toString(A) + " by " + toString(By);
            }));
}

TEST(Range, HoldsEveryResultAtItsEdges) {
  const Int Ends[] = {-Infinity, -power2(119), -power2(64), -3, 0, 1, power2(61), Infinity};
  // An infinite end stands for any number past it.
  const auto Holds = [](Range Bounds, long double Value) {
    return (Bounds.Lo == -Infinity || static_cast<long double>(Bounds.Lo) <= Value) &&
           (Bounds.Hi == Infinity || Value <= static_cast<long double>(Bounds.Hi));
  };
  std::vector<Range> All;
  for (const Int Lo : Ends)
    for (const Int Hi : Ends)
      if (Lo <= Hi && Lo < Infinity && Hi > -Infinity)
        All.push_back({Lo, Hi});
  for (const Range A : All)
    for (const Range B : All)
      for (const Int X : {A.Lo, A.Hi})
        for (const Int Y : {B.Lo, B.Hi}) {
          ASSERT_TRUE(Holds(A + B, static_cast<long double>(X + Y)));
          ASSERT_TRUE(Holds(A * B, static_cast<long double>(X) * static_cast<long double>(Y)));
        }
}

TEST(Context, ScratchForgetsWhatItBuilt) {
  Context C;
  const Expr X = C.variable({"x", {0, 9}}), Small = lt(X, 5);
  const unsigned Next = (X + 100).id() + 1;
  {
    const Context::Scratch Temporary(C);
    EXPECT_EQ("x >= 5", toString(~Small));
  }
  EXPECT_EQ(Next, (X + 101).id());
  EXPECT_EQ("x >= 5", toString(~Small));
}

} // namespace
} // namespace gpurace::test
