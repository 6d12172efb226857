// The parts of the solver that look for models, against trying every point.
#include "solver/Circuit.h"
#include "solver/LocalSearch.h"
#include "solver/Shrink.h"
#include "test/unit/ir/Samples.h"

#include "llvm/ADT/STLExtras.h"

#include <gtest/gtest.h>

namespace gpurace::test {
using namespace ir;
using namespace solver;

namespace {

constexpr uint64_t Work = 100'000;

/// A circuit is only exact where no part of it saturates.
bool saturates(Expr A) {
  bool Large = false;
  walk(A, [&](Expr Part) {
    Large |= !Part.range().within(Range::ofSigned(48));
    return !Large;
  });
  return Large;
}

/// The model, with a value for the variables that it leaves open.
Model completed(Model Found, const Samples &Space) {
  Found.insert(Space.Points.front().begin(), Space.Points.front().end());
  return Found;
}

TEST(Circuit, FollowsEachChange) {
  unsigned Compared = 0;
  EXPECT_EQ("", forSeeds(600, [&](Samples &Space) -> std::string {
              const Sample Number = Space.number(3), Formula = Space.formula(2);
              if (saturates(Number.Built) || saturates(Formula.Built))
                return "";
              Circuit Gates;
              const unsigned Value = Gates.add(Number.Built), Distance = Gates.add(Formula.Built);
              for (unsigned Jump = 0; Jump < 30; ++Jump, ++Compared) {
                const size_t At = Space.between(0, Space.Points.size() - 1);
                // Setting the sources alone must do.
                for (const unsigned Root : {Value, Distance})
                  for (const unsigned Source : Gates.sources(Root))
                    Gates.set(Source, saturated(Space.Points[At].at(Gates.gate(Source).Is)));
                if (Gates.value(Value) != Number.Values[At])
                  return toString(Number.Built);
                if ((Gates.value(Distance) == 0) != (Formula.Values[At] != 0))
                  return toString(Formula.Built);
              }
              return "";
            }));
  EXPECT_GT(Compared, 5000U);
}

TEST(Circuit, RefusesACircularDefinition) {
  Context C;
  const Expr X = C.variable({"x", {0, 99}}), Y = C.variable({"y", {0, 99}});
  const Expr Z = C.variable({"z", {0, 99}});
  Circuit Gates;
  ASSERT_TRUE(Gates.define(X, Y + 1) && Gates.define(Y, Z * 2));
  EXPECT_FALSE(Gates.define(Z, X - 3));
  EXPECT_FALSE(Gates.define(X, Z));
  const unsigned Root = Gates.add(X);
  Gates.set(Gates.add(Z), 7);
  EXPECT_EQ(Gates.value(Root), 15);
}

TEST(LocalSearch, FindsOnlyModelsAndMostOfThem) {
  unsigned Satisfiable = 0, Found = 0, Feasible = 0, Met = 0;
  EXPECT_EQ("", forSeeds(500, [&](Samples &Space) -> std::string {
              const Sample Query = Space.query(), Soft = Space.formula(0);
              Satisfiable += llvm::is_contained(Query.Values, 1) ? 1 : 0;
              const std::optional<Model> Values = searchLocally(Query.Built, Soft.Built, Work);
              if (!Values)
                return "";
              const auto Point = llvm::find(Space.Points, completed(*Values, Space));
              const size_t At = Point - Space.Points.begin();
              if (Point == Space.Points.end() || Query.Values[At] == 0)
                return toString(Query.Built);
              ++Found;
              Feasible += satisfiable(Query.Built & Soft.Built) ? 1 : 0;
              Met += Soft.Values[At];
              return "";
            }));
  EXPECT_GT(Satisfiable, 100U);
  EXPECT_GT(Found * 10, Satisfiable * 9);
  EXPECT_GT(Met * 10, Feasible * 9);
}

TEST(LocalSearch, GivesAFunctionOneValueForEqualOperands) {
  unsigned Found = 0;
  EXPECT_EQ("", forSeeds(300, [&](Samples &Space) -> std::string {
              const Symbol &Table = Space.C.declare({"table", {0, 9}});
              const Sample A = Space.number(1), B = Space.number(1);
              const Expr First = Space.C.apply(Table, A.Built),
                         Second = Space.C.apply(Table, B.Built);
              const Expr Query = lt(First, Second) & Space.formula(0).Built;
              const std::optional<Model> Values = searchLocally(Query, {}, Work);
              if (!Values)
                return "";
              ++Found;
              const Model Point = completed(*Values, Space);
              return interpret(Query & ~eq(A.Built, B.Built), Point) != 0 ? "" : toString(Query);
            }));
  EXPECT_GT(Found, 100U);
}

TEST(Shrink, KeepsEachValueNearZero) {
  unsigned Simpler = 0;
  EXPECT_EQ("", forSeeds(600, [&](Samples &Space) -> std::string {
              const Int Limit = Space.between(1, 5), Least = Space.between(1, 40);
              const Expr Offset = Space.C.variable({"offset", Range::ofSigned(32)});
              const Expr Size = Space.C.variable({"size", {Least, power2(31)}});
              Substitution Widened(Space.Variables[0].Built, Offset);
              Widened.set(Space.Variables[1].Built, mod(Size + Offset, power2(32)));
              const Expr Wide = Widened(Space.number(3).Built) + Offset * Size;
              Shrinking Narrow(Limit);
              const Expr Small = Narrow(Wide);
              Simpler += Small.weight() < Wide.weight() ? 1 : 0;
              if (Narrow(Offset).range() != Range{-Limit, Limit} ||
                  Narrow(Size).range() != Range{Least, Least + Limit})
                return "wrong ranges for " + toString(Limit);
              for (Model Point : llvm::ArrayRef(Space.Points).take_front(40)) {
                Point[Narrow(Offset)] = Space.between(-Limit, Limit);
                Point[Narrow(Size)] = Space.between(Least, Least + Limit);
                if (interpret(Small, Point) != interpret(Wide, Narrow.restore(Point)))
                  return toString(Wide) + "\nas " + toString(Small);
              }
              return "";
            }));
  EXPECT_GT(Simpler, 30U);
}

} // namespace
} // namespace gpurace::test
