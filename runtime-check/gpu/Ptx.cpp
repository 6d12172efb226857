#include "runtime-check/gpu/Ptx.h"

#include "runtime-check/detect/Grid.h"

#include "llvm-c/Target.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace gpurace::runtime {

constexpr unsigned char ProbeBitcode[] = {
#include "Probes.inc"
};

static void link(Module &Into, std::unique_ptr<Module> Library, unsigned Flags) {
  Library->setTargetTriple(Into.getTargetTriple());
  Library->setDataLayout(Into.getDataLayout());
  Linker::linkModules(Into, std::move(Library), Flags);
}

void addProbes(Module &Into) {
  link(Into,
       cantFail(
           parseBitcodeFile({toStringRef(ArrayRef(ProbeBitcode)), "probes"}, Into.getContext())),
       Linker::None);
}

/// Probes for a newer card must go, or an older one could not load the module.
static void keepOnlyWhatRuns(Function &Kernel) {
  Module &Whole = *Kernel.getParent();
  for (bool Changed = true; std::exchange(Changed, false);)
    for (Function &F : make_early_inc_range(Whole))
      if (&F != &Kernel && F.use_empty()) {
        F.eraseFromParent();
        Changed = true;
      }
  for (Function &F : Whole) {
    F.setComdat(nullptr);
    F.removeFnAttr("target-cpu");
    F.removeFnAttr("target-features");
    if (!F.isDeclaration())
      F.setLinkage(&F == &Kernel ? GlobalValue::ExternalLinkage : GlobalValue::InternalLinkage);
  }
}

/// The probes need independent thread scheduling. A driver compiles plain PTX for any later card,
/// and the oldest PTX that knows the architecture suits the most drivers.
static std::pair<std::string, StringRef> targetOf(const Function &Kernel, bool HasClusters) {
  StringRef Arch = Kernel.getFnAttribute("target-cpu").getValueAsString();
  unsigned Number = 0;
  Arch.drop_until(isDigit).take_while(isDigit).getAsInteger(10, Number);
  Number = std::clamp(Number, HasClusters ? 90U : 70U, 90U);
  return {"sm_" + utostr(Number), Number >= 89 ? "+ptx80" : "+ptx74"};
}

Expected<std::string> emitPtx(Function &Kernel, const Bundle &Launch, StringRef Libdevice) {
  Module &Whole = *Kernel.getParent();
  StripDebugInfo(Whole);
  if (any_of(Whole, [](const Function &F) { return F.getName().starts_with("__nv_"); })) {
    SMDiagnostic Problem;
    std::unique_ptr<Module> Library = getLazyIRFileModule(Libdevice, Problem, Whole.getContext());
    if (!Library)
      return createStringError(Libdevice + ": " + Problem.getMessage());
    link(Whole, std::move(Library), Linker::LinkOnlyNeeded);
  }
  const ir::Dim3 &Cluster = Launch.Launch.ClusterDim;
  auto [Arch, Features] = targetOf(Kernel, volume(Cluster) > 1);
  keepOnlyWhatRuns(Kernel);
  auto Axes = [](const ir::Dim3 &Size) {
    return join(map_range(Size, [](uint32_t N) { return utostr(N); }), ",");
  };
  // The bound makes the driver keep to as few registers as this block can have.
  Kernel.addFnAttr("nvvm.maxntid", Axes(Launch.Launch.BlockDim));
  for (StringRef Bound :
       {"nvvm.minctasm", "nvvm.maxnreg", "nvvm.maxclusterrank", "nvvm.cluster_dim"})
    Kernel.removeFnAttr(Bound);
  if (volume(Cluster) > 1)
    Kernel.addFnAttr("nvvm.cluster_dim", Axes(Cluster));

  std::string Problem;
  if (raw_string_ostream Why(Problem); verifyModule(Whole, &Why))
    return createStringError("the instrumented kernel is not valid: " + Problem);
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  const Target *Back = TargetRegistry::lookupTarget(Whole.getTargetTriple(), Problem);
  if (!Back)
    return createStringError(Problem);
  TargetOptions Exact;
  Exact.AllowFPOpFusion = FPOpFusion::Strict;
  std::unique_ptr<TargetMachine> Machine(
      Back->createTargetMachine(Whole.getTargetTriple(), Arch, Features, Exact, std::nullopt,
                                std::nullopt, CodeGenOptLevel::Less));
  SmallString<0> Text;
  raw_svector_ostream Out(Text);
  legacy::PassManager Passes;
  Machine->addPassesToEmitFile(Passes, Out, nullptr, CodeGenFileType::AssemblyFile);
  Passes.run(Whole);
  // The driver refuses a parameter that points to shared or constant memory, as OpenCL's may.
  const Regex Space(R"( \.ptr \.(shared|const) \.align [0-9]+)");
  std::string Plain = Text.str().str();
  while (Space.match(Plain))
    Plain = Space.sub("", Plain);
  return Plain;
}

} // namespace gpurace::runtime
