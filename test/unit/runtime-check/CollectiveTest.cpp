// The rules of shuffles, votes, named barriers and grid syncs on who must take part.
#include "test/unit/runtime-check/TestKernel.h"

#include "gtest/gtest.h"

namespace gpurace::runtime {
namespace {

std::string runOnce(llvm::StringRef Body) { return TestKernel(Body).run(); }

TEST(Collective, MaskMustNameTheCaller) {
  for (const std::string Call : {"__shfl_sync(0xffff, t, 0)", "__ballot_sync(0xffff, t)",
                                 "__match_any_sync(0xffff, t)", "__reduce_add_sync(0xffff, t)"})
    EXPECT_EQ(runTwins("if (!Fixed || t % 32 < 16) a[t] = " + Call + ";"),
              "barrier-divergence 1 1 | clean");
}

TEST(Collective, NamedLaneMayLeaveButNotWaitElsewhere) {
  const std::string Half = "if (t % 32 < 16) a[t] = __shfl_sync(~0u, t, 0);\n";
  EXPECT_EQ(runOnce(Half), "clean");
  EXPECT_EQ(runOnce(Half + "__syncthreads();"), "barrier-divergence 1 2");
  EXPECT_EQ(runOnce(Half + "__syncwarp();"), "barrier-divergence 1 2");
  EXPECT_EQ(runOnce(Half + R"(asm volatile("bar.sync 1, 64;");)"), "barrier-divergence 1 2");
  EXPECT_EQ(runOnce(Half + "b[t] = __ballot_sync(~0u, t);"),
            "barrier-divergence 1 2, barrier-divergence 2 1");
  EXPECT_EQ(runOnce(Half + "else __syncwarp(0xffff0000);"), "clean");
}

TEST(Collective, MeetsFromAnyCallByKindAndMask) {
  EXPECT_EQ(runTwins("if (t % 32 < 2) { if (t % 2) a[t] = __any_sync(3, t);\n"
                     "else b[t] = __any_sync(Fixed ? 3 : 7, t); }"),
            "barrier-divergence 1 2, barrier-divergence 2 1 | clean");
}

TEST(Collective, MeetsOnlyTheSameInstruction) {
  const std::string Both = "barrier-divergence 1 2, barrier-divergence 2 1";
  EXPECT_EQ(
      runOnce(
          "if (t % 2) a[t] = __shfl_up_sync(~0u, t, 1);\nelse b[t] = __shfl_down_sync(~0u, t, 1);"),
      Both);
  EXPECT_EQ(
      runOnce(
          "if (t % 2) a[t] = __reduce_add_sync(~0u, t);\nelse b[t] = __reduce_max_sync(~0u, t);"),
      Both);
}

TEST(Collective, IgnoresLanesThatAreInactiveOrDoNotExist) {
  TestKernel K("if (t % 3) a[t] = __ballot_sync(__activemask(), t);\n"
               "b[t] = __ballot_sync(~0u, t);\n__syncthreads();");
  K.Inputs.BlockDim[0] = 40;
  EXPECT_EQ(K.run(), "clean");
  K.Options.Rules.WarpSync = 32;
  EXPECT_EQ(K.run(), "clean");
}

TEST(Collective, NamedBarrierCountsWholeWarps) {
  EXPECT_EQ(runTwins(R"(
if (t % 32 >= 16) return;
s[t] = t;
asm volatile("bar.sync 1, %0;" ::"n"(Fixed ? 64 : 32));
if (t >= 32) a[t] = s[t - 32];)"),
            "exit-before-barrier 3 1, read-write-race 4 2 | exit-before-barrier 3 1");
}

TEST(Collective, BarrierNeedsALegalIdAndCount) {
  auto Run = [](const std::string &Name, const std::string &Id, const std::string &Count) {
    return runOnce("asm volatile(\"" + Name + " %0, %1;\" ::\"r\"(n + " + Id + "), \"r\"(n + " +
                   Count + "));");
  };
  EXPECT_EQ(Run("bar.sync", "15", "64"), "clean");
  EXPECT_EQ(Run("bar.sync", "16", "64"), "barrier-divergence 1 1");
  EXPECT_EQ(Run("bar.sync", "1", "48"), "barrier-divergence 1 1");
  EXPECT_EQ(Run("bar.arrive", "1", "64"), "clean");
  EXPECT_EQ(Run("bar.arrive", "0", "0"), "barrier-divergence 1 1");
}

TEST(Collective, ReturnDoesNotExcuseAGridSync) {
  TestKernel K("if (blockIdx.x == 1) return;\ncooperative_groups::this_grid().sync();",
               "#include <cooperative_groups.h>");
  K.Inputs.GridDim[0] = 3;
  EXPECT_EQ(K.run(), "barrier-divergence 2 1");
  K.Inputs.GridDim[0] = 132;
  EXPECT_EQ(K.run(), "lost");
  K.Inputs.Threads[1].Block[0] = 1;
  EXPECT_EQ(K.run(), "barrier-divergence 2 1, lost");
}

} // namespace
} // namespace gpurace::runtime
