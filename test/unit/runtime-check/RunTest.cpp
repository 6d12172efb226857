// Values, inputs, block barriers and the ends of a run.
#include "test/unit/runtime-check/TestKernel.h"

#include "gtest/gtest.h"

namespace gpurace::runtime {
namespace {

const ir::ObjectRef A{.Parameter = 0}, B{.Parameter = 1};

std::string runOnce(llvm::StringRef Body, llvm::StringRef Before = "") {
  return TestKernel(Body, Before).run();
}

TEST(Run, NamesTheThreadsAndBytesOfARace) {
  TestKernel K("((long long *)a)[t] = t;\n"
               "b[t] = ((short *)a)[4 * t + 5];");
  EXPECT_EQ(K.run(), "read-write-race 2 1");
  const Observation &Race = K.Result.Seen.front();
  EXPECT_EQ(Race.Sites[0].By, K.Inputs.Threads[0]);
  EXPECT_EQ(Race.Sites[1].By, K.Inputs.Threads[1]);
  EXPECT_EQ(std::tuple(Race.Object, Race.Offset, Race.Size), std::tuple(A, 10, 2U));
}

TEST(Run, BytesOfOneWordAreApart) { EXPECT_EQ(runOnce("((char *)a)[t] = t;"), "clean"); }

TEST(Run, BarrierOrdersItsBlockAlone) {
  EXPECT_EQ(runTwins("s[t] = t;\nif (Fixed) __syncthreads();\na[t] = s[63 - t];"),
            "read-write-race 3 1 | clean");
  TestKernel K("if (blockIdx.x == 0) a[t] = 1;\n__syncthreads();\ns[t] = a[t];");
  K.Inputs.GridDim[0] = 2;
  EXPECT_EQ(K.run(), "read-write-race 3 1");
  K.Options.Rules.OnlyIntraGroup = true;
  EXPECT_EQ(K.run(), "clean");
}

TEST(Run, RangesRaceByTheByte) {
  EXPECT_EQ(runTwins("memset(a + 4 * t, t, Fixed ? 16 : 17);"), "write-write-race 1 1 | clean");
  EXPECT_EQ(runTwins("memcpy(a + 4 * t, (Fixed ? b : a) + 4 * t + 4, 16);"),
            "read-write-race 1 1 | clean");
}

TEST(Run, EqualStoresAreAWarning) {
  TestKernel K("a[0] = 7;");
  EXPECT_EQ(K.run(), "same-value-write 1 1");
  K.Options.Rules.BenignTolerance = false;
  EXPECT_EQ(K.run(), "write-write-race 1 1");
  K.Options.Rules.Sought = ir::kindsOf("divergence");
  EXPECT_EQ(K.run(), "clean");
  EXPECT_EQ(runOnce("a[0] = t == 40;"), "write-write-race 1 1");
}

TEST(Run, ReadThatSeedsACasIsAWarning) {
  EXPECT_EQ(runTwins(R"(
int old = a[0], assumed;
if (!Fixed) b[t] = old;
do { assumed = old; old = atomicCAS(a, assumed, assumed + t); } while (assumed != old);)"),
            "read-write-race 1 3 | plain-read-seeds-cas 1 3");
}

TEST(Run, ThreadsThatSkipABarrierDiverge) {
  EXPECT_EQ(runOnce("if (t < 5) __syncthreads();"), "barrier-divergence 1 1");
  EXPECT_EQ(runOnce("if (t < 5) __syncthreads();\nif (t >= 5) return;"), "barrier-divergence 1 2");
  EXPECT_EQ(runOnce("if (t < 5) __syncthreads();\n__syncthreads();"), "barrier-divergence 1 2");
  EXPECT_EQ(runOnce("for (int i = 0; i < 2 + n; ++i)\nif (i == t % 2) __syncthreads();"),
            "barrier-divergence 2 2");
}

TEST(Run, ReturnBeforeABarrierIsAWarningAndOrdersNothing) {
  EXPECT_EQ(runOnce("s[t] = t;\nif (t >= 32) return;\n__syncthreads();\na[t] = s[t + 32];"),
            "exit-before-barrier 3 2, read-write-race 4 1");
}

TEST(Run, LockStepOrdersAllButOneInstructionAndTwoArms) {
  auto InLockStep = [](llvm::StringRef Body) {
    TestKernel K(Body);
    K.Options.Rules.WarpSync = 32;
    return K.run();
  };
  EXPECT_EQ(InLockStep("s[t] = t;\nfor (int d = 16; d; d /= 2) if (t % 32 < d) s[t] += s[t + d];\n"
                       "assert(s[t / 32 * 32] == (t < 32 ? 496 : 1520));"),
            "clean");
  EXPECT_EQ(InLockStep("if (t == 0) s[0] = 1;\nif (t == 1) s[0] = 2;"), "clean");
  EXPECT_EQ(InLockStep("if (t == 0) s[0] = 1;\nelse if (t == 1) s[0] = 2;"),
            "write-write-race 1 2");
  EXPECT_EQ(InLockStep("s[t / 2] = t;"), "write-write-race 1 1");
  EXPECT_EQ(InLockStep("s[t] = t;\na[t] = s[t ^ 32];"), "read-write-race 2 1");
}

TEST(Run, FollowsSeedsFillsArgumentsAndOverlaps) {
  TestKernel K("a[b[t] * n] = t;");
  K.Inputs.Arguments = {std::nullopt, std::nullopt, 1};
  K.Inputs.Fills = {{B, ir::Fill::Index}};
  EXPECT_EQ(K.run(), "clean");
  K.Inputs.Overlaps = {{A, B, 4}};
  EXPECT_NE(K.run().find("read-write-race 1 1"), std::string::npos);
  K.Inputs.Overlaps.clear();
  K.Inputs.Seeds = {{B, 40, 4, 3}};
  EXPECT_EQ(K.run(), "write-write-race 1 1");
  EXPECT_EQ(K.Result.Seen.front().Offset, 12);
}

TEST(Run, PointersThatTheHostStoredAreDistinct) {
  EXPECT_EQ(runTwins("int **rows = (int **)a;\nrows[Fixed ? t : t / 2][0] = t;"),
            "write-write-race 2 2 | clean");
}

TEST(Run, LargeGridRunsTheBlocksOfTheWitness) {
  TestKernel K("if (t == 0) a[blockIdx.x % 1000000] = blockIdx.x;");
  K.Inputs.GridDim[0] = 2'000'000;
  K.Inputs.Threads = {{{.Block = {7, 0, 0}}, {.Block = {1'000'007, 0, 0}}}};
  EXPECT_EQ(K.run(), "write-write-race 1 1");
  EXPECT_LT(K.Result.Steps, 5000U);
}

TEST(Run, BlockMayExceedTheHardware) {
  TestKernel K("a[t] = t;\n__syncthreads();\nb[t % 2047] = a[2047 - t];");
  K.Inputs.BlockDim[0] = 2048;
  EXPECT_EQ(K.run(), "write-write-race 3 3");
}

TEST(Run, StopsAtTheSitesAskedFor) {
  TestKernel K("if (t < 2) s[t] = 1;\nif (t < n) a[t] = s[1 - t];");
  K.Options.StopAt = {K.siteAt(1, true), K.siteAt(2, false)};
  EXPECT_EQ(K.run(), "clean");
  K.Inputs.Arguments = {std::nullopt, std::nullopt, 2};
  EXPECT_EQ(K.run(), "read-write-race 2 1, stopped");
  EXPECT_LT(K.Result.Steps, 100U);
}

TEST(Run, IllegalInputsShowNothing) {
  for (llvm::StringRef Fault :
       {"assert(t != 63);", "__builtin_assume(n > 0);", "b[t] = 1 / n;", "b[t + 2147483647] = 0;",
        "*(int *)((char *)b + 4 * t + 1 + n) = 0;", "*(int *)(long)n = 0;"})
    EXPECT_EQ(runOnce("a[0] = t;" + Fault.str()), "illegal") << Fault.str();
}

TEST(Run, AssertionThatARaceBreaksLeavesTheRace) {
  EXPECT_EQ(runOnce("if (t == 0) a[0] = 5;\nif (t == 1) assert(a[0] == 0);"),
            "read-write-race 2 1, lost");
}

TEST(Run, DoesNotGuessAValueThatItCannotCompute) {
  EXPECT_EQ(runOnce("if (lgammaf(t) > 1) a[0] = t;"), "lost");
  EXPECT_EQ(runOnce("if (expf(t + 1) > expf(t + 1)) a[0] = t;"), "lost");
  EXPECT_EQ(runOnce("if (expf(t) > 100) a[0] = t;"), "write-write-race 1 1");
  const std::string Choice = "int x = 0; if (lgammaf(t) > 1) x = b[t] + 1;";
  EXPECT_EQ(runOnce(Choice + "b[t] = x; a[0] = t;"), "write-write-race 1 1");
  EXPECT_EQ(runOnce(Choice + "a[x] = t;"), "lost");
  EXPECT_EQ(runOnce("a[0] = lgammaf(t);"), "write-write-race 1 1");
}

TEST(Run, CounterStartsAtZeroWhoeverComesFirst) {
  TestKernel K("if (t == 0) atomicAdd(a, 1);\nif (t == 1) assert(atomicAdd(a, 0) <= 1);");
  K.Inputs.Rest = ir::Fill::One;
  EXPECT_EQ(K.run(), "clean");
}

TEST(Run, EndlessLoopUsesUpTheSteps) {
  TestKernel K("while (atomicAdd(a, 0) == 0) {}");
  K.Options.MaxSteps = 10'000;
  EXPECT_EQ(K.run(), "out of steps");
}

TEST(Run, ComputesAsCudaDoes) {
  EXPECT_EQ(runOnce(R"(
const int one = n + 1;
assert(-7 * one / 2 == -3 && -7 * one % 2 == -1 && (-8 * one >> 1) == -4);
assert((unsigned char)(300 * one) == 44 && (signed char)(200 * one) == -56 && 0u - one == ~0u);
assert(__umul64hi(~0ull * one, 16) == 15 && __mul64hi(-one, 5) == -1 && __umulhi(~0u * one, 4) == 3);
assert(__popc(7 * one) == 3 && __clz(one) == 31 && __ffs(8 * one) == 4 && __brev(one) == 1u << 31);
assert(min(-one, 3) == -1 && max(-1u * one, 3u) == ~0u && abs(-one) == 1);
assert(int(-2.5f * one) == -2 && __float2int_rn(2.5f * one) == 2 && float(~0u * one) > 4e9f);
assert(sqrtf(9.f * one) == 3 && fmaxf(one, -2) == 1 && floor(-0.5 * one) == -1 && isnan(0.f / n));
assert(__float_as_int(1.f * one) == 0x3f800000 && 0.1f * one + 0.2f == 0.3f && 0.1 * one + 0.2 != 0.3);
assert(__half2float(__hadd(__float2half(1.5f * one), __float2half(2.f))) == 3.5f);
int local[8];
for (int i = 0; i < 8 * one; ++i) local[i] = i * i;
assert(local[t % 8] == t % 8 * (t % 8) && table[one] == 20);
int x = 0, y = 1;
for (int i = 0; i < 3 * one; ++i) { int old = x; x = y; y = old; }
assert(x == 1 && y == 0);
assert(__syncthreads_count(t % 4 == 0) == 16 && __syncthreads_or(t == 5) && !__syncthreads_and(t));
assert(__shfl_xor_sync(~0u, t, 1) == (t ^ 1) && __ballot_sync(~0u, t % 32 < 3) == 7);
assert(__reduce_add_sync(~0u, t % 32) == 496 && __match_any_sync(~0u, t / 16) == 0xffffu << (t & 16));
assert(atomicInc((unsigned *)a + t, 1) == 0 && atomicInc((unsigned *)a + t, 1) == 1 && a[t] == 0);)",
                    "#include <cuda_fp16.h>\n__device__ const int table[] = {10, 20};"),
            "clean");
}

TEST(Run, ShowsEachEventToAWatcher) {
  TestKernel K("s[t] = a[t];\n__syncthreads();");
  std::vector<ir::Action> Actions;
  K.Options.Watch = [&](const Event &E) {
    if (E.By == K.Inputs.Threads[1])
      Actions.push_back(E.Does);
  };
  K.run();
  EXPECT_EQ(Actions,
            (std::vector{ir::Action::Read, ir::Action::Write, ir::Action::ReachesBarrier}));
}

} // namespace
} // namespace gpurace::runtime
