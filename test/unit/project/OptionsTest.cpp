#include "project/plan/Options.h"
#include "project/plan/Formula.h"

#include <gtest/gtest.h>

namespace gpurace {
namespace {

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

} // namespace
} // namespace gpurace
