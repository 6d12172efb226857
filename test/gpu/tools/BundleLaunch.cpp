// Writes bundles that look for any defect in a kernel, and compare its outputs with the CPU's.
//
//   bundle-launch FOLDER FILE.cu TWIN.cu   one for each defect of TWIN.cu, with that witness
//   bundle-launch FOLDER FILE.cu NUMBER    one with random memory, and NUMBER in each integer
#include "frontend/device/normalise/Normalise.h"
#include "project/plan/Plan.h"
#include "project/run/Bundles.h"
#include "project/run/Launches.h"
#include "runtime-check/Reproducer.h"
#include "verify/KernelCheck.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/thread.h"

using namespace gpurace;
using namespace llvm;

namespace {

/// The first kernel of a file, under the flags of its header.
struct Subject {
  Subject(const std::string &Path, const ExitOnError &Check) {
    Input Planned = Planner({}).plan(Path);
    if (!Planned.Jobs.empty()) {
      Options = Planned.Jobs.front().Check;
      Compiled.emplace(frontend::compile(Options.Compile));
    }
    if (!Compiled || Compiled->Kernels.empty() || !Options.Block)
      Check(createStringError(Path + " needs a kernel, and a block size in its header"));
    const frontend::KernelInfo &Info = Compiled->Kernels.front();
    Options.Rules.Machine = Info.Machines.front();
    Normalised = Check(frontend::normalise(*Compiled->Module, Info.Symbol, {}));
    Kernel = Normalised->getFunction(Info.Symbol);
    Launch = launchesOf(Info, Options).front();
  }

  std::vector<ir::Witness> witnesses() const {
    KernelCosts Costs;
    std::vector<ir::Witness> Found;
    for (const ir::Finding &F : checkKernel(*Kernel, Launch, {Options.Rules}, Costs).Findings)
      if (F.Level == ir::Severity::Error)
        Found.push_back(F.Replay);
    return Found;
  }

  ir::Witness withIntegers(uint64_t Number) const {
    ir::Witness Inputs{Options.Block->Axes, Options.Grid ? Options.Grid->Axes : ir::Dim3{2, 1, 1},
                       Launch.Cluster.value_or(ir::Dim3{1, 1, 1})};
    Inputs.Rest = ir::Fill::Random;
    for (const Argument &Parameter : Kernel->args())
      Inputs.Arguments.push_back(Parameter.getType()->isIntegerTy() ? std::optional(Number)
                                                                    : std::nullopt);
    return Inputs;
  }

  CheckOptions Options;
  std::optional<frontend::CompiledFile> Compiled;
  std::unique_ptr<Module> Normalised;
  const Function *Kernel = nullptr;
  ir::Launch Launch;
};

void writeBundles(const std::string &Folder, const std::string &File, const std::string &Source) {
  ExitOnError Check("bundle-launch: ", 2);
  Subject Tried(File, Check);
  uint64_t Number = 0;
  std::vector<ir::Witness> Launches = to_integer(Source, Number)
                                          ? std::vector{Tried.withIntegers(Number)}
                                          : Subject(Source, Check).witnesses();
  runtime::ReproducerOptions Options{Tried.Options.Rules, Tried.Compiled->Kernels.front().Name,
                                     frontend::libdevicePath(Tried.Options.Compile)};
  for (auto [Index, Inputs] : enumerate(Launches)) {
    // A race is sought in all memory, so every sync that orders some must count.
    Inputs.Judged = ir::AllSpaces;
    report::Finding Holder;
    Holder.Bundle = Check(runtime::reproduce(*Tried.Kernel, Inputs, Options));
    Check(writeBundle(Holder, Folder + "/" + utostr(Index)));
  }
}

} // namespace

int main(int Count, char **Words) {
  if (Count != 4) {
    errs() << "usage: bundle-launch FOLDER FILE.cu TWIN.cu|NUMBER\n";
    return 2;
  }
  thread(std::optional(KernelCheckStack), [&] {
    writeBundles(Words[1], Words[2], Words[3]);
  }).join();
}
