// What a witness becomes in a bundle, and what the reader refuses.
#include "runtime-check/bundle/Bundle.h"
#include "runtime-check/Reproducer.h"
#include "test/unit/runtime-check/TestKernel.h"

#include "gtest/gtest.h"

namespace gpurace::runtime {
namespace {

Reproducer reproducerOf(const TestKernel &K) {
  return llvm::cantFail(reproduce(K.function(), K.Inputs, {{}, "k", frontend::libdevicePath({})}));
}

Bundle bundleOf(const TestKernel &K) {
  return llvm::cantFail(readWitness(reproducerOf(K).at(WitnessFile)));
}

TEST(Bundle, BuffersCoverNegativeOffsetsAndKeepTheirSeeds) {
  TestKernel K("b[t] = a[t - 1] + s[t + 200];");
  K.Inputs.Seeds = {{{.Parameter = 0}, -4, 4, 0x41424344}};
  Bundle Made = bundleOf(K);
  ASSERT_EQ(Made.Objects.size(), 3U);
  const BundleObject &A = Made.Objects[0], &B = Made.Objects[1];
  EXPECT_EQ(A.AtLaunch.Bytes.at(A.Lead - 4), "DCBA");
  EXPECT_EQ(B.Expected.at(0).substr(0, 4), "DCBA");
  EXPECT_EQ(Made.SharedBytes, 4U * 264);
  EXPECT_EQ(writeWitness(Made), reproducerOf(K).at(WitnessFile));
}

TEST(Bundle, ExpectsNoOutputsThatDependOnTheSchedule) {
  EXPECT_TRUE(bundleOf(TestKernel("b[t] = atomicAdd(a, 1);")).Objects[1].Expected.empty());
  EXPECT_FALSE(bundleOf(TestKernel("atomicAdd(b, 1);")).Objects[1].Expected.empty());
}

/// Why the first finding of a run gets no bundle.
std::string refusalOf(TestKernel K) {
  K.run();
  const Observation &Seen = K.Result.Seen.at(0);
  return toString(reproduce(K.function(),
                            ir::Finding{.Kind = Seen.Kind,
                                        .Sites = {Seen.Sites[0], Seen.Sites[1]},
                                        .Replay = K.Inputs},
                            {{}, "k", frontend::libdevicePath({})})
                      .takeError());
}

TEST(Bundle, IsRefusedForWhatAReplayCannotJudge) {
  EXPECT_EQ(refusalOf(TestKernel("if (t) __syncwarp();")), "");
  EXPECT_EQ(refusalOf(TestKernel("a[t] = __ballot_sync(1, t);")),
            "a replay cannot judge a divergent shuffle, vote or matrix instruction");
  EXPECT_EQ(refusalOf(TestKernel(R"(asm volatile("bar.sync %0, 64;" ::"r"(16 + n));)")),
            "a replay cannot judge the id or the count of a barrier");
}

TEST(Bundle, KernelBlocksOnlyInsideTheProbes) {
  std::string Ptx = reproducerOf(TestKernel("__syncwarp(); a[t] = __shfl_sync(~0u, expf(t), 0); "
                                            "__syncthreads(); printf(\"!\");"))
                        .at(PtxFile);
  llvm::StringRef Kernel = llvm::StringRef(Ptx).split(".entry").second.split("\n}").first;
  EXPECT_TRUE(Kernel.contains("gpuraceBarrier"));
  for (llvm::StringRef Blocks : {"bar.", "barrier.", "shfl", "vprintf"})
    EXPECT_FALSE(Kernel.contains(Blocks)) << Blocks.str();
}

TEST(Bundle, RefusesAWitnessThatSpansTooMuch) {
  TestKernel K("a[(long long)t << 30] = 1;");
  EXPECT_EQ(llvm::toString(reproduce(K.function(), K.Inputs, {}).takeError()),
            "the witness spans more than 4 GiB of memory");
  TestKernel Shared("s[t << 16] = 1;");
  EXPECT_EQ(llvm::toString(reproduce(Shared.function(), Shared.Inputs, {}).takeError()),
            "the witness spans more shared memory than a card has");
}

TEST(Bundle, ReaderRefusesWhatIsOutOfBounds) {
  const Bundle Good = bundleOf(TestKernel("s[t] = a[t];"));
  void (*const Damages[])(Bundle &) = {
      [](Bundle &B) { B.Launch.BlockDim[1] = 0; },
      [](Bundle &B) { B.Launch.ClusterDim[0] = 2; },
      [](Bundle &B) { B.TraceEvents = ~uint64_t{0}; },
      [](Bundle &B) { B.SharedBytes = 4; },
      [](Bundle &B) { B.Parameters.Size = 4; },
      [](Bundle &B) { B.Parameters.Pointers[0].Object = 3; },
      [](Bundle &B) { B.Objects[0].AtLaunch.Size = MaxBundleBytes; },
      [](Bundle &B) { B.Objects[0].AtLaunch.Bytes[~uint64_t{0}] = "xy"; },
      [](Bundle &B) { B.Objects[0].Expected[B.Objects[0].AtLaunch.Size] = "x"; },
  };
  for (auto [Index, Damage] : llvm::enumerate(Damages)) {
    Bundle Bad = Good;
    Damage(Bad);
    EXPECT_TRUE(llvm::errorToBool(readWitness(writeWitness(Bad)).takeError())) << Index;
  }
  EXPECT_EQ(llvm::toString(readWitness(std::string(100'000, '[')).takeError()),
            "it nests too deeply");
}

} // namespace
} // namespace gpurace::runtime
