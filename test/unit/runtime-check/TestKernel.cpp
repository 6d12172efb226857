#include "test/unit/runtime-check/TestKernel.h"

#include "frontend/device/normalise/Normalise.h"
#include "frontend/device/vocabulary/Sites.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"

#include <set>

using namespace llvm;

namespace gpurace::runtime {

TestKernel::TestKernel(StringRef Body, StringRef Before, StringRef Arch)
    : Compiled(frontend::compile(
          {.File = "/test.cu",
           .Overlay = {{"/test.cu",
                        (Before +
                         "\n__global__ void k(int *a, int *b, int n) {\n"
                         "__shared__ int s[256]; const int t = threadIdx.x;\n#line 1\n" +
                         Body.ltrim('\n') + "\n}\n")
                            .str()}},
           .Arch = Arch.str()})) {
  for (const ir::Diagnostic &D : Compiled.Diagnostics)
    if (D.Weight == ir::Diagnostic::Level::Error)
      reportFatalUsageError(Twine(D.Where.Line) + ": " + D.Message);
  StringRef Symbol = Compiled.Kernels.back().Symbol;
  Normalised = cantFail(frontend::normalise(*Compiled.Module, Symbol, {}));
  Kernel = Normalised->getFunction(Symbol);
}

unsigned TestKernel::lineOf(ir::SiteId Site) const {
  return vocabulary::Sites(*Kernel).stack(Site).back().Where.Line;
}

ir::SiteId TestKernel::siteAt(unsigned Line, bool Writes) const {
  for (auto [Site, I] : enumerate(instructions(*Kernel)))
    if (I.getOpcode() == (Writes ? Instruction::Store : Instruction::Load) && lineOf(Site) == Line)
      return Site;
  reportFatalUsageError("no such access");
}

std::string TestKernel::run() {
  Result = runtime::run(*Kernel, Inputs, Options);
  std::set<std::string> Findings;
  for (const Observation &Seen : Result.Seen) {
    unsigned First = lineOf(Seen.Sites[0].Id), Second = lineOf(Seen.Sites[1].Id);
    if (Seen.Sites[0].Does == ir::Action::Write || Seen.Sites[0].Does == ir::Action::Atomic)
      std::tie(First, Second) = std::pair(std::min(First, Second), std::max(First, Second));
    Findings.insert((ir::name(Seen.Kind) + " " + Twine(First) + " " + Twine(Second)).str());
  }
  auto Words = to_vector(Findings);
  constexpr StringRef Ends[] = {"", "stopped", "out of steps", "illegal", "deadlock", "lost"};
  if (Result.Ended != RunResult::End::Finished)
    Words.push_back(Ends[static_cast<unsigned>(Result.Ended)].str());
  return Words.empty() ? "clean" : join(Words, ", ");
}

std::string runTwins(StringRef Body, unsigned Blocks, StringRef Before) {
  auto Run = [&](StringRef Fixed) {
    TestKernel K(Body, (Before + "\nconstexpr bool Fixed = " + Fixed + ";").str());
    K.Inputs.GridDim[0] = Blocks;
    return K.run();
  };
  return Run("false") + " | " + Run("true");
}

} // namespace gpurace::runtime
