#include "report/Sources.h"

#include <gtest/gtest.h>

namespace gpurace {
namespace {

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
