// Folding, ranges and the tidying of facts, against plain evaluation on random terms.
#include "frontend/host/terms/Facts.h"

#include <gtest/gtest.h>
#include <random>

namespace gpurace::frontend::host {
namespace {

constexpr Bounds SymbolRange = {-6, 9};

/// Builds terms, and beside each its value at one random point.
class Generator {
public:
  explicit Generator(unsigned Seed) : Random(Seed) {
    for (int I = 0; I < 3; ++I) {
      Symbols.push_back(Pool.symbol(Op::Free, SymbolRange, {}));
      Point[Symbols.back()] = Pool.constant(between(SymbolRange.Min, SymbolRange.Max));
    }
  }

  std::pair<Term, int64_t> number(int Depth) {
    if (Depth == 0) {
      Term Leaf = between(0, 1) ? Symbols[between(0, 2)] : Pool.constant(between(-3, 4));
      return {Leaf, valueOf(Leaf)};
    }
    auto [A, X] = number(between(0, Depth - 1));
    auto [B, Y] = number(between(0, Depth - 1));
    auto [Condition, Holds] = truth(between(0, Depth - 1));
    int64_t Divisor = between(1, 4);
    std::pair<Term, int64_t> Choices[] = {
        {Pool.make(Op::Add, A, B), X + Y},
        {Pool.make(Op::Sub, A, B), X - Y},
        {Pool.make(Op::Mul, A, B), X * Y},
        {Pool.make(Op::Div, A, Y ? B : Pool.constant(Divisor)), X / (Y ? Y : Divisor)},
        {Pool.make(Op::Rem, A, Y ? B : Pool.constant(Divisor)), X % (Y ? Y : Divisor)},
        {Pool.make(Op::Shl, A, Divisor), X << Divisor},
        {Pool.make(Op::Shr, A, Divisor), X >> Divisor},
        {Pool.make(Op::BitAnd, A, B), X & Y},
        {Pool.make(Op::BitOr, A, B), X | Y},
        {Pool.make(Op::BitXor, A, B), X ^ Y},
        {Pool.make(Op::Min, A, B), std::min(X, Y)},
        {Pool.make(Op::Max, A, B), std::max(X, Y)},
        {Pool.make(Op::Select, Condition, A, B), Holds ? X : Y},
        {Condition, Holds}};
    return Choices[between(0, std::size(Choices) - 1)];
  }

  std::pair<Term, bool> truth(int Depth) {
    if (Depth == 0 || between(0, 1)) {
      auto [A, X] = number(Depth);
      auto [B, Y] = number(0);
      std::pair<Term, bool> Choices[] = {{Pool.make(Op::Less, A, B), X < Y},
                                         {Pool.make(Op::LessEqual, A, B), X <= Y},
                                         {Pool.make(Op::Equal, A, B), X == Y}};
      return Choices[between(0, 2)];
    }
    auto [A, X] = truth(Depth - 1);
    auto [B, Y] = truth(Depth - 1);
    return between(0, 1) ? std::pair(Pool.make(Op::And, A, B), X && Y)
                         : std::pair(Pool.make(Op::Or, Pool.negate(A), B), !X || Y);
  }

  int64_t valueOf(Term T) {
    Term Result = Pool.substitute(T, Point);
    EXPECT_TRUE(Result->isConstant());
    return Result->Min;
  }

  Terms Pool;

private:
  int64_t between(int64_t Low, int64_t High) {
    return std::uniform_int_distribution(Low, High)(Random);
  }

  std::mt19937 Random;
  std::vector<Term> Symbols;
  Replacements Point;
};

TEST(Terms, FoldingKeepsTheValueAndRangesHoldIt) {
  for (unsigned Seed = 0; Seed < 4000; ++Seed) {
    Generator Make(Seed);
    auto [T, Value] = Make.number(3);
    ASSERT_EQ(Make.valueOf(T), Value) << Seed;
    ASSERT_TRUE(Bounds(Value, Value).within(*T)) << Seed;
  }
}

TEST(Facts, TidyingLosesNoPointThatSatisfiesThem) {
  for (unsigned Seed = 0; Seed < 4000; ++Seed) {
    Generator Make(Seed);
    std::vector<Term> Facts;
    for (int I = 0; I < 5; ++I) {
      auto [Fact, Holds] = Make.truth(I % 3);
      Facts.push_back(Holds ? Fact : Make.Pool.negate(Fact));
    }
    auto [T, Value] = Make.number(2);
    ASSERT_TRUE(simplifyUnder(Make.Pool, Facts, T)) << Seed;
    ASSERT_EQ(Make.valueOf(T), Value) << Seed;
    ASSERT_EQ(Make.valueOf(Make.Pool.all(Facts)), 1) << Seed;
    ASSERT_EQ(Make.valueOf(Make.Pool.all(factsAbout(Make.Pool, Facts, T))), 1) << Seed;
  }
}

} // namespace
} // namespace gpurace::frontend::host
