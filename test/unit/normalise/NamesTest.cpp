#include "frontend/device/vocabulary/Names.h"

#include "frontend/clang/Compile.h"
#include "frontend/device/normalise/Normalise.h"
#include "frontend/device/vocabulary/Vocabulary.h"

#include "llvm/IR/Module.h"

#include <gtest/gtest.h>

using namespace gpurace;
using Holds = vocabulary::Named::Type;
using Root = ir::ObjectRef::Kind;

namespace {

constexpr const char *Source = R"(
struct Empty {};
struct Base { unsigned count; };
struct Params : Empty, Base { bool flag; float *data; union { int whole; char bytes[4]; }; };
__device__ int **table;
extern __shared__ char raw[];
extern __shared__ float cells[];
__global__ void k(float2 *__restrict__ out, const int n, Params params, int &total,
                  cudaSurfaceObject_t image, void *) {
  __shared__ short tile[4][6];
  tile[n][n] = raw[n] + cells[n] + **table;
})";

class Names : public testing::Test {
protected:
  void SetUp() override {
    ASSERT_TRUE(Compiled.Module);
    Normal = llvm::cantFail(frontend::normalise(*Compiled.Module, Compiled.Kernels[0].Symbol, {}));
    Kernel = Normal->getFunction(Compiled.Kernels[0].Symbol);
  }

  ir::ObjectRef variable(llvm::StringRef Name) const {
    for (const llvm::GlobalVariable &Variable : Normal->globals())
      if (Variable.getName().ends_with(Name))
        return {.Root = Root::Variable, .Symbol = Variable.getName().str()};
    return {};
  }

  std::string cell(const ir::ObjectRef &Object, int64_t Offset, unsigned Size) const {
    return vocabulary::nameCell(*Kernel, Object, Offset, Size).Name;
  }

  frontend::CompiledFile Compiled =
      frontend::compile({.File = "k.cu", .Overlay = {{"k.cu", Source}}});
  std::unique_ptr<llvm::Module> Normal;
  const llvm::Function *Kernel = nullptr;
};

TEST_F(Names, Parameters) {
  EXPECT_EQ(vocabulary::nameParameter(*Kernel, 1).Name, "n");
  EXPECT_EQ(vocabulary::nameParameter(*Kernel, 1).Holds, Holds::Signed);
  EXPECT_EQ(vocabulary::nameParameter(*Kernel, 0).Holds, Holds::Pointer);
  EXPECT_EQ(vocabulary::nameParameter(*Kernel, 5).Name, "parameter6");
}

TEST_F(Names, CellsBehindParameters) {
  EXPECT_EQ(cell({.Parameter = 0}, 20, 4), "out[2].y");
  EXPECT_EQ(cell({.Parameter = 0}, -8, 8), "out[-1]");
  EXPECT_EQ(cell({.Parameter = 3}, 0, 4), "total");
  EXPECT_EQ(cell({.Parameter = 4}, 8 + 2 * vocabulary::SurfaceRow, 4), "image(8, 2, 0)");
  EXPECT_EQ(cell({.Parameter = 5}, 7, 1), "parameter6[7]");
}

TEST_F(Names, FieldsOfAStructPassedByValue) {
  EXPECT_EQ(cell({.Parameter = 2}, 0, 4), "params.count");
  EXPECT_EQ(cell({.Parameter = 2}, 16, 4), "params.whole");
  EXPECT_EQ(vocabulary::nameCell(*Kernel, {.Parameter = 2}, 4, 1).Holds, Holds::Boolean);
  EXPECT_EQ(vocabulary::nameCell(*Kernel, {.Parameter = 2}, 8, 8).Holds, Holds::Pointer);
  EXPECT_EQ(vocabulary::nameObject(*Kernel, {.Parameter = 2, .Path = {8}}), "params.data");
  EXPECT_EQ(cell({.Parameter = 2, .Path = {8}}, 12, 4), "params.data[3]");
}

TEST_F(Names, Variables) {
  EXPECT_EQ(cell(variable("tile"), 16, 2), "tile[1][2]");
  ir::ObjectRef Row = variable("table");
  Row.Path = {0, 16};
  EXPECT_EQ(cell(Row, 4, 4), "table[2][1]");
}

TEST_F(Names, DynamicSharedMemoryByTheArrayThatFits) {
  EXPECT_EQ(cell({.Root = Root::DynamicShared}, 8, 4), "cells[2]");
  EXPECT_EQ(cell({.Root = Root::DynamicShared}, 8, 1), "raw[8]");
}

} // namespace
