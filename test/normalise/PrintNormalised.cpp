// Prints the normalised form of each kernel in a CUDA file, and fails when one is malformed.
#include "frontend/clang/Compile.h"
#include "frontend/device/normalise/Normalise.h"
#include "frontend/device/vocabulary/Sites.h"
#include "frontend/device/vocabulary/Vocabulary.h"

#include "llvm/IR/AssemblyAnnotationWriter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormattedStream.h"
#include "llvm/Support/InitLLVM.h"

using namespace llvm;
using namespace gpurace;

namespace {

/// Puts beside each effect its line in the user's code, and why it is unsupported.
class Annotator : public AssemblyAnnotationWriter {
public:
  explicit Annotator(const Function &Kernel) : Places(Kernel) {}

  void printInfoComment(const Value &V, formatted_raw_ostream &Out) override {
    const auto *I = dyn_cast<Instruction>(&V);
    if (!I || !I->mayReadOrWriteMemory())
      return;
    Out << " ; line " << ir::userLocation(Places.stack(Places.idOf(*I))).Line;
    if (vocabulary::opOf(V) == vocabulary::Op::Unsupported)
      Out << ": stopped at " << vocabulary::unsupportedReason(cast<CallInst>(V));
    if (std::optional<vocabulary::ValueCall> Kind = vocabulary::valueCallOf(V))
      Out << (Kind == vocabulary::ValueCall::Pure ? ": pure" : ": fresh");
  }

private:
  vocabulary::Sites Places;
};

bool isWellFormed(const Function &Kernel) {
  // Functions share their debug information with the source module.
  bool DebugInfoIsBroken = false;
  return !verifyModule(*Kernel.getParent(), &errs(), &DebugInfoIsBroken) && !DebugInfoIsBroken;
}

} // namespace

int main(int Count, char **Arguments) {
  InitLLVM Init(Count, Arguments);
  cl::opt<std::string> File(cl::Positional, cl::Required, cl::desc("FILE"));
  cl::opt<std::string> Arch("arch", cl::init("sm_80"));
  cl::opt<std::string> Only("kernel", cl::desc("Only the kernels whose names contain this"));
  cl::opt<bool> GpuVerify("gpuverify");
  cl::list<std::string> PreprocessorFlags(cl::Sink);
  cl::ParseCommandLineOptions(Count, Arguments);

  frontend::CompiledFile Compiled = frontend::compile(
      {.File = File, .Arch = Arch, .PreprocessorFlags = PreprocessorFlags, .GpuVerify = GpuVerify});
  for (const ir::Diagnostic &Message : Compiled.Diagnostics)
    errs() << Message.Where.File << ':' << Message.Where.Line << ": " << Message.Message << '\n';
  if (!Compiled.Module)
    return 2;
  for (const frontend::KernelInfo &Info : Compiled.Kernels) {
    if (!StringRef(Info.Name).contains(Only))
      continue;
    outs() << "; kernel " << Info.Name << '\n';
    Expected<std::unique_ptr<Module>> Normal =
        frontend::normalise(*Compiled.Module, Info.Symbol, {.BodilessIsPure = GpuVerify});
    if (!Normal) {
      outs() << "; stopped at " << toString(Normal.takeError()) << '\n';
      continue;
    }
    const Function &Kernel = *(*Normal)->getFunction(Info.Symbol);
    Annotator Notes(Kernel);
    Kernel.print(outs(), &Notes);
    if (!isWellFormed(Kernel))
      return 1;
  }
}
