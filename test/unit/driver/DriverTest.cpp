#include "project/plan/Formula.h"
#include "project/plan/Options.h"
#include "report/Sources.h"
#include "support/Workers.h"

#include <csignal>
#include <gtest/gtest.h>

namespace gpurace {
namespace {

std::vector<std::string> outcomes(const WorkerOptions &Options,
                                  llvm::function_ref<std::string(size_t)> Work) {
  std::vector<std::string> Results(3);
  runInWorkers(Results.size(), Options, Work, [&](size_t I, llvm::Expected<std::string> Result) {
    Results[I] = Result ? *Result : toString(Result.takeError());
  });
  return Results;
}

TEST(Workers, ACrashCostsOnlyItsOwnPiece) {
  for (bool Reuse : {false, true})
    EXPECT_EQ(outcomes({.Jobs = 1, .Reuse = Reuse},
                       [](size_t I) { return std::to_string(I == 1 ? raise(SIGKILL) : I); }),
              (std::vector<std::string>{"0", "crashed (Killed)", "2"}));
}

TEST(Workers, StopsAPieceThatNeverEnds) {
  auto Work = [](size_t I) {
    for (volatile bool Spins = I == 0; Spins;)
      ;
    return std::string("done");
  };
  EXPECT_EQ(outcomes({.Jobs = 2, .Reuse = true, .CpuSeconds = 1}, Work),
            (std::vector<std::string>{"was stopped after 1 s of CPU time", "done", "done"}));
}

TEST(Sizes, ReadsEachSpelling) {
  for (const char *Text : {"[16,8]", "16,8", "16x8", "[16, 8, 1]"})
    EXPECT_EQ(parseSize(Text), (ir::Dim3{16, 8, 1})) << Text;
  for (const char *Text : {"", "[]", "0", "-1", "[16", "16,", "1,2,3,4", "4294967297", "1e3"})
    EXPECT_EQ(parseSize(Text), std::nullopt) << Text;
}

std::optional<int64_t> valueOf(const std::string &Formula) {
  return llvm::expectedToOptional(evaluate(Formula, {{"A", "6"}, {"T", "float"}}));
}

TEST(Formula, FollowsC) {
  EXPECT_EQ(valueOf("1 + A * 2 << 1"), 26);
  EXPECT_EQ(valueOf("A - 2 - 1 == 3 && !(A % 2) || false"), 1);
  EXPECT_EQ(valueOf("-7 / 2"), -3);
  EXPECT_EQ(valueOf("A == 0 && 1 / 0"), 0);
  for (const char *Text : {"", "1 /", "(1", "1 1", "1 / 0", "1 << 70", "T + 1", "B"})
    EXPECT_EQ(valueOf(Text), std::nullopt) << Text;
}

/// The expression that a report marks when the compiler points at the `^`.
std::string marked(std::string Line) {
  unsigned Column = Line.find('^') + 1;
  report::Sources Text;
  Text.set("file", Line.erase(Column - 1, 1));
  report::Span Found = Text.expression({"file", 1, Column});
  return Line.substr(Found.Begin, Found.End - Found.Begin);
}

TEST(Sources, MarksTheAccess) {
  EXPECT_EQ(marked("x = ^a[b[i] + 1].y + 2;"), "a[b[i] + 1].y");
  EXPECT_EQ(marked("if (c) p->cells[i] ^+= 1;"), "p->cells[i]");
  EXPECT_EQ(marked("*p ^= 1;"), "*p");
  EXPECT_EQ(marked("tile.^sync();"), "tile.sync()");
}

} // namespace
} // namespace gpurace
