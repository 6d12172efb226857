// The prover and the interpreter both start from the normal form, so neither can see a mistake in
// it. Here the host's own compiler says what the code computes.
#include "frontend/clang/Compile.h"
#include "frontend/device/normalise/Normalise.h"
#include "runtime-check/Run.h"

#include "llvm/IR/Module.h"

#include <gtest/gtest.h>

using namespace gpurace;

/// In the order of Inputs/functions.cuh.
std::vector<int (*)(int, int, int *)> hostFunctions();

namespace {

/// A kernel shows its result as the place of its last write.
constexpr const char *Kernels = R"(
#define FUNCTION(name)                                                      \
  __device__ int name##_value(int a, int b, int *memory);                   \
  __global__ void name(int a, int b, int *memory, char *result) {           \
    result[name##_value(a, b, memory)] = 0;                                 \
  }                                                                         \
  __device__ int name##_value(int a, int b, int *memory)
#include "functions.cuh"
)";

TEST(NormalForm, ComputesWhatTheSourceDoes) {
  frontend::CompiledFile Compiled = frontend::compile(
      {.File = "k.cu", .Overlay = {{"k.cu", Kernels}}, .PreprocessorFlags = {"-I" INPUTS}});
  std::vector HostFunctions = hostFunctions();
  ASSERT_EQ(Compiled.Kernels.size(), HostFunctions.size());
  for (auto [Info, OnHost] : llvm::zip(Compiled.Kernels, HostFunctions)) {
    auto Normal = llvm::cantFail(frontend::normalise(*Compiled.Module, Info.Symbol, {}));
    for (int A = 0; A < 9; ++A)
      for (int B = 0; B < 12; ++B) {
        int64_t Last = 0;
        runtime::RunResult Run =
            runtime::run(*Normal->getFunction(Info.Symbol), {.Arguments = {A, B, {}, {}}},
                         {.Watch = [&](const runtime::Event &E) { Last = E.Offset; }});
        std::array<int, 4> Memory{};
        ASSERT_EQ(Run.Ended, runtime::RunResult::End::Finished) << Info.Name << ": " << Run.Reason;
        ASSERT_EQ(Last, OnHost(A, B, Memory.data())) << Info.Name << '(' << A << ", " << B << ')';
      }
  }
}

} // namespace
