// The fuzzer's second opinion on "unsatisfiable", given right answers and wrong ones.
#include "fuzz/CrossCheck.h"
#include "solver/Solver.h"
#include "test/unit/ir/Samples.h"

#include <gtest/gtest.h>

namespace gpurace::test {
using namespace ir;
using namespace solver;

namespace {

constexpr unsigned Work = 200'000;

TEST(CrossCheck, CatchesJustTheWrongAnswers) {
  fuzz::CrossCheck Z3(Work);
  unsigned Wrong = 0, Caught = 0, Right = 0, Confirmed = 0;
  EXPECT_EQ("", forSeeds(150, [&](Samples &Space) -> std::string {
              const Sample Query = Space.query();
              Z3.add(Query.Built);
              const fuzz::CrossCheckResult Result = Z3.run();
              const bool Holds = llvm::is_contained(Query.Values, 1);
              const bool Found = !Result.Counterexample.empty();
              (Holds ? Wrong : Right) += Result.Checked;
              Caught += Found ? 1 : 0;
              Confirmed += Result.Confirmed;
              return (Holds ? Result.Confirmed != 0 : Found) ? toString(Query.Built) : "";
            }));
  EXPECT_GT(Caught * 10, Wrong * 9);
  EXPECT_GT(Confirmed * 10, Right * 9);
}

// `Smt::check` leaves each of these uninterpreted.
TEST(CrossCheck, KnowsWhatEachOperationAndSymbolMeans) {
  Context C;
  const Range Wide = Range::ofSigned(32);
  const Expr X = C.variable({"x", Wide}), Y = C.variable({"y", Wide});
  const Expr Even = C.variable({.Name = "even", .Bounds = Wide, .Multiple = 2});
  const Expr A = C.variable({.Name = "a", .Bounds = Wide, .Placed = true});
  const Expr B = C.variable({.Name = "b", .Bounds = Wide, .Placed = true});
  const Expr At = eq(X, -70'001) & eq(Y, 9'000), ByZero = eq(X, -5) & eq0(Y);
  const std::tuple<Expr, Expr, Int> Rows[] = {
      {At, X * Y, -630'009'000},
      {At, div(X, Y), -8},
      {At, mod(X, Y), 1'999},
      {ByZero, div(X, Y), 0},
      {ByZero, mod(X, Y), -5},
      {At, bitAnd(X, Y), -70'001 & 9'000},
      {At, bitXor(X, Y), -70'001 ^ 9'000},
      {At, popcount(X), llvm::popcount(static_cast<uint64_t>(-70'001))},
      {inRange(Even, {3, 5}), Even, 4},
      {inRange(A, {7, 8}) & eq(B, 7), A, 8}};
  fuzz::CrossCheck Z3(Work * 10);
  for (const auto &[Given, Term, Value] : Rows) {
    Z3.add(Given & ~eq(Term, Value));
    Z3.add(Given & eq(Term, Value));
    const fuzz::CrossCheckResult Result = Z3.run();
    EXPECT_EQ(Result.Confirmed, 1U) << toString(Term);
    EXPECT_NE(Result.Counterexample.find(" holds with "), std::string::npos) << toString(Term);
  }
}

TEST(CrossCheck, HearsOfEachWayToRefute) {
  Context C;
  const Expr X = C.variable({"x", {0, 99}}), Y = C.variable({"y", {0, 99}});
  const auto Impossible = [&](Int Row) { return eq(X * 100 + Y, Row * 100) & ge(Y, 1); };
  std::vector<Expr> Heard;
  Solver Decider({.OnRefuted = [&](Expr Formula) { Heard.push_back(Formula); }});
  EXPECT_EQ(Decider.check(Impossible(1)), Answer::Unsatisfiable);
  EXPECT_TRUE(Decider.refutes(Impossible(2)));
  EXPECT_TRUE(Decider.dismisses(Impossible(3)));
  EXPECT_EQ(Decider.check(lt(X, Y)), Answer::Satisfiable);
  EXPECT_TRUE(Heard == std::vector({Impossible(1), Impossible(2), Impossible(3)}));
}

} // namespace
} // namespace gpurace::test
