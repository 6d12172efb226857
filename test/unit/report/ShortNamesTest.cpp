#include "report/ShortNames.h"

#include <gtest/gtest.h>

using gpurace::report::shortName;

static std::string repeated(const std::string &Text, unsigned Times) {
  std::string All;
  for (unsigned I = 0; I < Times; ++I)
    All += Text;
  return All;
}

TEST(ShortNames, KeepsWhatFits) {
  EXPECT_EQ(shortName("ns::k<ns::Tile<float, 4>, 128>"), "ns::k<ns::Tile<float, 4>, 128>");
  EXPECT_EQ(shortName(repeated("x", 200)), repeated("x", 200));
}

TEST(ShortNames, DropsScopesFirst) {
  EXPECT_EQ(shortName("ns::k<" + repeated("detail::", 12) + "Tile<4>, 8>"), "ns::k<Tile<4>, 8>");
}

TEST(ShortNames, CutsInnerArgumentsBeforeItsOwn) {
  EXPECT_EQ(shortName("k<Tile<" + repeated("1024, ", 20) + "1>, 128, true>"),
            "k<Tile<...>, 128, true>");
  EXPECT_EQ(shortName("k<" + repeated("1024, ", 20) + "1>"),
            "k<" + repeated("1024, ", 12) + "...>");
  EXPECT_EQ(shortName("k<" + repeated("x", 100) + ">"), "k<...>");
}

TEST(ShortNames, TakesNoOperatorForABracket) {
  EXPECT_EQ(shortName("k<&operator<, Tile<" + repeated("1024, ", 20) + "1>>"),
            "k<&operator<, Tile<...>>");
}
