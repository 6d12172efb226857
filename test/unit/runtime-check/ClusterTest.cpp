// When another block's shared memory may be touched.
#include "test/unit/runtime-check/TestKernel.h"

#include "llvm/ADT/StringExtras.h"

#include "gtest/gtest.h"

namespace gpurace::runtime {
namespace {

constexpr const char *Helpers = R"(
#define peer ((int *)__cluster_map_shared_rank(s, 1 - blockIdx.x))
#define ARRIVE asm volatile("barrier.cluster.arrive;");
#define RELAXED asm volatile("barrier.cluster.arrive.relaxed;");
#define WAIT asm volatile("barrier.cluster.wait;");)";

/// The kinds and second actions of the errors, which must be the same whichever block runs first.
std::string runPair(llvm::StringRef Body) {
  TestKernel K(Body, Helpers, "sm_90");
  K.Inputs.GridDim[0] = K.Inputs.ClusterDim[0] = 2;
  std::array<std::string, 2> Results;
  for (auto [First, Result] : llvm::enumerate(Results)) {
    for (ir::ThreadId &Id : K.Inputs.Threads)
      Id.Block[0] = First;
    K.run();
    EXPECT_EQ(K.Result.Ended, RunResult::End::Finished);
    std::vector<std::string> Errors;
    for (const Observation &Seen : K.Result.Seen)
      if (ir::Action Does = Seen.Sites[1].Does; Seen.Kind != ir::FindingKind::ExitBeforeBarrier)
        Errors.push_back(ir::name(Seen.Kind).str() + (Does == ir::Action::StartsBlock   ? " early"
                                                      : Does == ir::Action::LeavesBlock ? " late"
                                                                                        : ""));
    llvm::sort(Errors);
    Result = llvm::join(Errors, ", ");
  }
  EXPECT_EQ(Results[0], Results[1]);
  return Results[0];
}

TEST(Cluster, PeerMustHaveStarted) {
  EXPECT_EQ(runPair("peer[t] = t; ARRIVE WAIT"), "write-write-race early");
  EXPECT_EQ(runPair("ARRIVE a[64 * blockIdx.x + t] = peer[t]; WAIT ARRIVE WAIT"),
            "read-write-race early");
  EXPECT_EQ(runPair("RELAXED WAIT peer[t] = t; ARRIVE WAIT"), "");
}

TEST(Cluster, PeerMustNotHaveExited) {
  EXPECT_EQ(runPair("ARRIVE WAIT if (blockIdx.x) a[t] = peer[t];"), "read-write-race late");
  EXPECT_EQ(runPair("ARRIVE WAIT atomicAdd(peer, 1); ARRIVE"), "write-write-race late");
  EXPECT_EQ(runPair("ARRIVE WAIT ARRIVE peer[t] = t; WAIT"), "write-write-race late");
  EXPECT_EQ(runPair("ARRIVE WAIT peer[t] = t; ARRIVE if (t == 5) WAIT"), "");
}

TEST(Cluster, OwnMemoryNeedsNoSync) {
  EXPECT_EQ(runPair("((int *)__cluster_map_shared_rank(s, blockIdx.x))[t] = t;"), "");
}

TEST(Cluster, FlagsShowThatAPeerIsAlive) {
  EXPECT_EQ(runPair(R"(
if (t == 0) { s[0] = 0; __threadfence(); atomicExch(a + blockIdx.x, 1);
              while (!atomicAdd(a + 1 - blockIdx.x, 0)) {} __threadfence(); }
__syncthreads();
atomicAdd(peer, 1);
if (t == 0) while (atomicAdd(s, 0) < 64) {})"),
            "");
}

} // namespace
} // namespace gpurace::runtime
