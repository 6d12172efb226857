// What orders memory beyond `__syncthreads`, and what does not.
#include "test/unit/runtime-check/TestKernel.h"

#include "gtest/gtest.h"

namespace gpurace::runtime {
namespace {

TEST(MemoryModel, WarpSyncOrdersTheLanesOfItsMask) {
  EXPECT_EQ(
      runTwins("s[t] = t;\n__syncwarp(0xffffu << (t & 16));\na[t] = s[t ^ (Fixed ? 8 : 16)];"),
      "read-write-race 3 1 | clean");
}

TEST(MemoryModel, WarpSyncsMeetFromAnyCall) {
  EXPECT_EQ(
      TestKernel("s[t] = t;\nif (t % 2) __syncwarp(); else __syncwarp();\na[t] = s[t ^ 1];").run(),
      "clean");
}

TEST(MemoryModel, WarpSyncDiverges) {
  EXPECT_EQ(TestKernel("__syncwarp(0xffff);").run(), "barrier-divergence 1 1");
  EXPECT_EQ(TestKernel("if (t % 2) __syncwarp();").run(), "barrier-divergence 1 1");
  EXPECT_EQ(TestKernel("if (t % 2) __syncwarp();\n__syncthreads();").run(),
            "barrier-divergence 1 2, deadlock");
  TestKernel PartOfAWarp("__syncwarp();");
  PartOfAWarp.Inputs.BlockDim[0] = 40;
  EXPECT_EQ(PartOfAWarp.run(), "clean");
}

TEST(MemoryModel, ShuffleOrdersNothing) {
  EXPECT_EQ(TestKernel("s[t] = t;\na[t] = s[__shfl_xor_sync(~0u, t, 1)];").run(),
            "read-write-race 2 1");
}

TEST(MemoryModel, OrderIsTransitive) {
  EXPECT_EQ(runTwins(R"(
if (t == 0) s[0] = 1;
if (Fixed && t < 2) __syncwarp(3);
if (t == 1 || t == 2) __syncwarp(6);
if (t == 2) a[0] = s[0];)"),
            "read-write-race 4 1 | clean");
}

TEST(MemoryModel, AtomicsRaceOutsideTheirScope) {
  EXPECT_EQ(runTwins("Fixed ? atomicAdd(a, 1) : atomicAdd_block(a, 1);", 2),
            "write-write-race 1 1 | clean");
  EXPECT_EQ(TestKernel("atomicAdd(a, 1);\nb[t] = a[0];").run(), "read-write-race 2 1");
}

std::string passMessage(llvm::StringRef Release, llvm::StringRef Acquire, llvm::StringRef Read) {
  TestKernel K(("if (t) return;\nif (blockIdx.x) { a[0] = 1; " + Release +
                "; atomicExch(b, 1); return; }\nwhile (!atomicAdd(b, 0)) {} " + Acquire +
                "; s[0] = " + Read + ";")
                   .str());
  K.Inputs.GridDim[0] = 2;
  return K.run();
}

TEST(MemoryModel, FlagNeedsAWideEnoughFenceOnEachSide) {
  const char *Race = "read-write-race 3 2";
  EXPECT_EQ(passMessage("__threadfence()", "__threadfence()", "a[0]"), "clean");
  EXPECT_EQ(passMessage("", "__threadfence()", "a[0]"), Race);
  EXPECT_EQ(passMessage("__threadfence()", "", "a[0]"), Race);
  EXPECT_EQ(passMessage("__threadfence_block()", "__threadfence()", "a[0]"), Race);
  EXPECT_EQ(passMessage("__threadfence()", "__threadfence_block()", "a[0]"), Race);
  EXPECT_EQ(passMessage("__threadfence()", "", "*(volatile int *)a"), "clean");
  EXPECT_EQ(passMessage("", "", "*(volatile int *)a"), Race);
  EXPECT_EQ(passMessage("", "", "b[0]"), "clean");
}

TEST(MemoryModel, LockOrdersItsHolders) {
  EXPECT_EQ(runTwins(R"(
while (atomicCAS(b, 0, 1)) {}
__threadfence();
a[0] = 64 * blockIdx.x + t;
if (Fixed) __threadfence();
atomicExch(b, 0);)",
                     3),
            "write-write-race 3 3 | clean");
}

TEST(MemoryModel, SyncObjectsInSharedMemoryOrderOnlyTheirBlock) {
  for (const std::string Turn : {"while (atomicCAS(s, 0, 1)) {} __threadfence(); a[0] = me; "
                                 "__threadfence(); atomicExch(s, 0);",
                                 "while (atomicAdd(s, 0) != t) {} __threadfence(); a[0] = me; "
                                 "__threadfence(); atomicAdd(s, 1);",
                                 "a[atomicAdd(s, 1)] = me;"}) {
    TestKernel K("int me = 64 * blockIdx.x + t; if (t == 0) s[0] = 0; __syncthreads();\n" + Turn);
    EXPECT_EQ(K.run(), "clean");
    K.Inputs.GridDim[0] = 2;
    EXPECT_EQ(K.run(), "write-write-race 2 2");
  }
}

TEST(MemoryModel, OneThreadReleasesAndAcquiresForItsBlock) {
  EXPECT_EQ(runTwins(R"(
a[64 * blockIdx.x + t] = t;
if (Fixed) __syncthreads();
if (t == 0) { __threadfence(); s[0] = atomicAdd(b, 1) == gridDim.x - 1; __threadfence(); }
__syncthreads();
if (s[0]) s[t + 1] = a[t];)",
                     3),
            "read-write-race 5 1 | clean");
}

TEST(MemoryModel, NamedBarrierPassesFromArriveToSync) {
  EXPECT_EQ(runTwins(R"(
if (t < 32 && Fixed) s[t] = t;
if (t < 32) asm volatile("bar.arrive 1, 64;"); else asm volatile("bar.sync 1, 64;");
if (t < 32 && !Fixed) s[t] = t;
if (t >= 32) a[t] = s[t - 32];)"),
            "read-write-race 4 3 | clean");
  EXPECT_EQ(TestKernel(R"(if (t < 32) asm volatile("bar.sync 1, 64;");)").run(),
            "barrier-divergence 1 1");
}

TEST(MemoryModel, CopyIsInFlightUntilItsGroupIsAwaited) {
  EXPECT_EQ(runTwins(R"(
__pipeline_memcpy_async(&s[t], &a[t], 4); __pipeline_commit();
__pipeline_memcpy_async(&s[t + 64], &a[t], 4); __pipeline_commit();
__pipeline_wait_prior(1);
b[t] = s[Fixed ? t : t + 64];)",
                     1, "#include <cuda_pipeline_primitives.h>"),
            "read-write-race 4 2 | clean");
}

TEST(MemoryModel, MBarrierOrdersThoseWhoArrive) {
  EXPECT_EQ(runTwins(R"(
__shared__ __mbarrier_t full;
if (t == 0) __mbarrier_init(&full, 33);
__syncthreads();
if (t < 32) { s[t] = t; if (Fixed) __syncwarp(); if (t == 0) __mbarrier_arrive(&full); return; }
auto token = __mbarrier_arrive(&full);
while (!__mbarrier_test_wait(&full, token)) {}
a[t] = s[t - 32];)",
                     1, "#include <cuda_awbarrier_primitives.h>"),
            "read-write-race 7 4 | clean");
}

TEST(MemoryModel, RelaxedClusterArrivalReleasesNothing) {
  for (bool Relaxed : {true, false}) {
    TestKernel K(std::string("s[t] = t;\nasm volatile(\"barrier.cluster.arrive") +
                     (Relaxed ? ".relaxed" : "") + R"(; barrier.cluster.wait;");
int *theirs = (int *)__cluster_map_shared_rank(s, 1 - blockIdx.x % 2);
a[64 * blockIdx.x + t] = theirs[t];
asm volatile("barrier.cluster.arrive; barrier.cluster.wait;");)",
                 "", "sm_90");
    K.Inputs.GridDim[0] = 4;
    K.Inputs.ClusterDim[0] = 2;
    EXPECT_EQ(K.run(), Relaxed ? "read-write-race 4 1" : "clean");
  }
}

TEST(MemoryModel, GridSyncOrdersAllBlocks) {
  EXPECT_EQ(runTwins(R"(
a[64 * blockIdx.x + t] = t;
if (Fixed) cooperative_groups::this_grid().sync();
s[t] = a[t];)",
                     3, "#include <cooperative_groups.h>"),
            "read-write-race 3 1 | clean");
}

TEST(MemoryModel, MatrixInstructionsTouchTheirWholeTile) {
  EXPECT_EQ(runTwins(R"(
nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> c{};
store_matrix_sync((float *)a + t / 32 * (Fixed ? 16 : 8), c, 32, nvcuda::wmma::mem_row_major);)",
                     1, "#include <mma.h>"),
            "write-write-race 2 2 | clean");
}

TEST(MemoryModel, RowsOfOneMatrixStoreMustNotOverlap) {
  EXPECT_EQ(runTwins(R"(
nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> c{};
if (t < 32) store_matrix_sync((float *)a, c, Fixed ? 16 : 8, nvcuda::wmma::mem_row_major);)",
                     1, "#include <mma.h>"),
            "write-write-race 2 2 | clean");
}

} // namespace
} // namespace gpurace::runtime
