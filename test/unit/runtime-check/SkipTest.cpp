// Runs that skip loops, or that put some threads before others, to reach a race in few steps.
#include "test/unit/runtime-check/TestKernel.h"

#include "gtest/gtest.h"

namespace gpurace::runtime {
namespace {

constexpr const char *Race = "\ns[t] = t; b[t] = s[63 - t];";

/// Whether a run sees a race or divergence after a loop of `n` trips that it has no steps for.
bool seesPast(const llvm::Twine &Body, llvm::StringRef Before = "") {
  TestKernel K(Body.str(), Before);
  K.Inputs.Arguments = {std::nullopt, std::nullopt, 100'000'000};
  K.Options.MaxSteps = 100'000;
  K.Options.SkipsLoops = true;
  K.run();
  return llvm::any_of(K.Result.Seen, [](const Observation &Seen) { return isError(Seen.Kind); });
}

bool skips(const char *Loop) { return seesPast(llvm::Twine(Loop) + Race); }

TEST(Skip, LoopsThatMoveData) {
  EXPECT_TRUE(skips("for (int i = t; i < n; i += blockDim.x) a[i] += 1;"));
  EXPECT_TRUE(skips("for (int i = n; i > 0; --i) a[t] += i;"));
  EXPECT_TRUE(skips("for (int i = 0; i < n; ++i) atomicAdd(a, i);"));
  EXPECT_TRUE(skips("for (int i = 0; i < n; ++i)"
                    "  for (int d = 16; d > 0; d /= 2) a[t] += __shfl_xor_sync(~0u, i, d);"));
}

TEST(Skip, NoLoopThatMayNotEnd) {
  EXPECT_FALSE(skips("for (int i = 0; i < n; i += blockIdx.x) a[t] += 1;"));
  EXPECT_FALSE(skips("for (short i = 0; i < n; ++i) a[t] += 1;"));
  EXPECT_FALSE(skips("for (unsigned i = 0; i <= (n | ~0u); ++i) a[t] += 1;"));
  EXPECT_FALSE(skips("for (unsigned i = n; i >= blockIdx.x; --i) a[t] += 1;"));
  EXPECT_FALSE(skips("for (int i = 0; i < n; ++i) while (a[t] < i) a[t] += a[64];"));
}

TEST(Skip, NoLoopThatOrdersOrLeaves) {
  for (const char *Step :
       {"__syncthreads();", "__syncwarp();", "__threadfence();", "a[t + 1] = atomicAdd(a, 1);",
        "if (i == n - 1) __trap();", "if (i == n - 1) return;"})
    EXPECT_FALSE(seesPast(llvm::Twine("for (int i = 0; i < n; ++i) {") + Step + "}" + Race))
        << Step;
}

TEST(Skip, WhatALoopMadeDecidesNothing) {
  EXPECT_FALSE(skips("int x = 0; for (int i = 0; i < n; ++i) x |= i; if (x) return;"));
  EXPECT_FALSE(skips("a[t] = 0; for (int i = 0; i < n; ++i) a[t] |= i; if (a[t]) return;"));
  EXPECT_FALSE(skips("for (int i = 0; i < n; ++i) a[t] = i; if (a[t]) return;"));
  EXPECT_FALSE(skips("int x[4] = {}; for (int i = 0; i < n; ++i) x[i % 4] = i;"
                     "if (x[t % 4]) return;"));
  EXPECT_FALSE(seesPast("for (int i = 0; i < n; ++i) a[t] = i & t;\ns[a[t] % 64] += 1;"));
}

TEST(Skip, StoresOfWhatALoopMadeMayBeEqual) {
  constexpr const char *Loop = "int x = 0; for (int i = 0; i < n; ++i) x |= i & 1;\n";
  EXPECT_FALSE(seesPast(llvm::Twine(Loop) + "a[t] = x; if (t == 0) *b = x; if (t == 1) *b = 1;"));
  EXPECT_TRUE(seesPast(llvm::Twine(Loop) + "a[t] = x; *b = t;"));
}

TEST(Skip, NoAtomicThatReleasesOrAcquires) {
  constexpr const char *Adds = "for (int i = 0; i < n; ++i) atomicAdd(a, 1);";
  constexpr const char *Release = "if (t == 0) { *b = 1; __threadfence();";
  constexpr const char *Acquire = "__threadfence(); s[0] = *b; }";
  EXPECT_FALSE(
      seesPast(llvm::Twine(Release) + Adds + "} if (t == 1) { atomicAdd(a, 1);" + Acquire));
  EXPECT_FALSE(
      seesPast(llvm::Twine(Release) + "atomicAdd(a, 1); } if (t == 1) {" + Adds + Acquire));
}

TEST(Skip, AWarpSkipsItsShufflesAsOne) {
  // Lane 0 cannot pass a shuffle before lane 1 has drawn, so it never gets ticket 0.
  EXPECT_FALSE(seesPast("if (t == 1) atomicAdd(b, 1);"
                        "for (int i = 0; i < n; ++i) a[t] += __shfl_xor_sync(~0u, i, 1);"
                        "if (t == 0 && atomicAdd(b, 1) == 0) s[0] = 1;"
                        "if (t == 2) a[t] = s[0];"));
}

TEST(Schedule, LanesThatTheWitnessWaitsForGoFirst) {
  TestKernel K("int x = t; for (int i = 0; i < 100; ++i) x += __shfl_xor_sync(~0u, x, 1);\n"
               "a[t] = x;\nb[t] = a[t ^ 1];");
  K.Inputs.BlockDim[0] = 1024;
  K.Options.MaxSteps = 100'000;
  K.Options.StopAt = {K.siteAt(2, true), K.siteAt(3, false)};
  K.run();
  EXPECT_EQ(K.Result.Ended, RunResult::End::Stopped);
}

TEST(Schedule, ABlockCanDrawTheLastTicket) {
  TestKernel K("if (t == 0 && blockIdx.x == 0) *b = 1;\n"
               "if (t == 0 && atomicAdd(a, 1) == 7 && blockIdx.x == 3) s[0] = *b;");
  K.Inputs.GridDim[0] = 8;
  K.Inputs.Threads = {{{.Block = {3, 0, 0}}, {}}};
  EXPECT_EQ(K.run(), "clean");
  K.Inputs.FirstComesLast = true;
  EXPECT_EQ(K.run(), "read-write-race 2 1");
}

} // namespace
} // namespace gpurace::runtime
