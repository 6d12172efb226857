// Matrix rows, non-coherent loads and surfaces, which have rules of their own.
#include "test/unit/runtime-check/TestKernel.h"

#include "gtest/gtest.h"

namespace gpurace::runtime {
namespace {

constexpr const char *Rows = R"(
#define ROW(n) "r"(unsigned(__cvta_generic_to_shared(s + 4 * (n))))
#define STORE(n) asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %1, %1, %1};" ::ROW(n), "r"(t));
#define LOAD(n) asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];" : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w) : ROW(n));)";

std::string runRows(const std::string &Body, unsigned Threads = 64) {
  TestKernel K("int4 v; " + Body, Rows, "sm_90");
  K.Inputs.BlockDim[0] = Threads;
  return K.run();
}

TEST(Matrix, NeedsAllLanesAtOneCall) {
  EXPECT_EQ(runRows("if (t < 32) LOAD(t)"), "clean");
  EXPECT_EQ(runRows("LOAD(t)", 40), "barrier-divergence 1 1");
  EXPECT_EQ(runRows("if (t < 16) LOAD(t)"), "barrier-divergence 1 1");
  EXPECT_EQ(runRows("if (t >= 16) return;\nLOAD(t)"), "barrier-divergence 2 1");
  EXPECT_EQ(runRows("if (t < 16) LOAD(t)\n__syncthreads();"), "barrier-divergence 1 2");
  EXPECT_EQ(runRows("for (int i = 0; i < 2 + n; ++i)\nif (i == t % 2) LOAD(t)"),
            "barrier-divergence 2 2");
}

TEST(Matrix, LanesOfOneStoreNameDistinctRows) {
  EXPECT_EQ(runRows("STORE(t ^ 1)"), "clean");
  EXPECT_EQ(runRows("STORE(t & ~1)"), "write-write-race 1 1");
}

TEST(Matrix, RowRacesWithItsOwnThreadUntilTheWarpSyncs) {
  EXPECT_EQ(runRows("s[4 * t] = t;\nLOAD(t)"), "read-write-race 2 1");
  EXPECT_EQ(runRows("s[4 * t] = t; __syncwarp(3 << (t & 30));\nLOAD(t)"), "read-write-race 2 1");
  EXPECT_EQ(runRows("s[4 * t] = t; __syncwarp();\nLOAD(t)"), "clean");
  EXPECT_EQ(runRows("STORE(t)\na[t] = s[4 * t + 3];"), "read-write-race 2 1");
  EXPECT_EQ(runRows("STORE(t)\nLOAD(t)"), "read-write-race 2 1");
  EXPECT_EQ(runRows("STORE(t) __syncthreads();\nLOAD(t) a[t] = s[4 * t + 3];"), "clean");
}

TEST(NonCoherentLoad, MustPrecedeEveryWrite) {
  EXPECT_EQ(TestKernel("b[t] = __ldg(a + (t ^ 1));\n__syncthreads();\na[t] = t;").run(), "clean");
  EXPECT_EQ(TestKernel("b[t] = __ldg(a + t);\na[t] = t;").run(), "clean");
  EXPECT_EQ(TestKernel("b[t] = __ldg(a + (t ^ 1));\na[t] = t;").run(), "read-write-race 1 2");
  for (const char *Body :
       {"a[t] = t;\nb[t] = __ldg(a + t);", "a[t] = t; __syncthreads();\nb[t] = __ldg(a + (t ^ 1));",
        "atomicAdd(a, 1); __syncthreads(); s[t] = a[0];\nb[t] = __ldg(a);"}) {
    TestKernel K(Body);
    ASSERT_EQ(K.run(), "read-write-race 2 1") << Body;
    EXPECT_TRUE(K.Result.Seen.front().DespiteOrder);
  }
}

TEST(Surface, IsClampedOnlyAtZero) {
  for (const std::string Start : {"-1", "1000000"}) {
    TestKernel K("surf1Dwrite(t, (cudaSurfaceObject_t)a, 4 * (t + " + Start +
                 "), cudaBoundaryModeClamp);");
    EXPECT_EQ(K.run(), Start == "-1" ? "write-write-race 1 1" : "clean");
  }
}

} // namespace
} // namespace gpurace::runtime
