#include "frontend/clang/Amd.h"

#include "clang/Basic/Builtins.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/TargetParser.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace gpurace::frontend {
namespace {

/// Without features such as `:xnack+`. NVIDIA's architectures say nothing of a HIP file.
StringRef processorOf(const CompileOptions &Options) {
  return Options.Arch.starts_with("gfx") ? StringRef(Options.Arch).split(':').first : "gfx90a";
}

unsigned wavefrontOf(const CompileOptions &Options) {
  const unsigned Has = AMDGPU::getArchAttrAMDGCN(AMDGPU::parseArchAMDGCN(processorOf(Options)));
  return (Has & AMDGPU::FEATURE_WAVE32) != 0 && !Options.Wavefront64 ? 32 : 64;
}

/// What `__has_builtin` answers from, in headers/amd/macros.cuh.
void addBuiltins(const CompileOptions &Options, std::vector<std::string> &Flags) {
  constexpr std::pair<const char *, const char *> All[] = {
#define BUILTIN(NAME, TYPE, ATTRIBUTES) {#NAME, ""},
#define TARGET_BUILTIN(NAME, TYPE, ATTRIBUTES, FEATURES) {#NAME, FEATURES},
#include "clang/Basic/BuiltinsAMDGPU.def"
  };
  StringMap<bool> Features{{"wavefrontsize" + utostr(wavefrontOf(Options)), true}};
  AMDGPU::fillAMDGPUFeatureMap(processorOf(Options), Triple("amdgcn-amd-amdhsa"), Features);
  for (const auto &[Name, Needs] : All)
    if (clang::Builtin::evaluateRequiredTargetFeatures(Needs, Features))
      Flags.push_back("-D__gpurace_has" + std::string(Name) + "=,1");
}

} // namespace

std::vector<std::string> amdFlags(const CompileOptions &Options, bool ForDevice) {
  const AMDGPU::GPUKind Kind = AMDGPU::parseArchAMDGCN(processorOf(Options));
  if (Kind == AMDGPU::GK_NONE)
    return {};
  std::vector<std::string> Flags = {"-D__GPURACE_HIP__",
                                    "-D__GPURACE_WAVEFRONT__=" + utostr(wavefrontOf(Options))};
  addBuiltins(Options, Flags);
  if (!ForDevice)
    return Flags;
  std::string Name = processorOf(Options).str();
  replace(Name, '-', '_');
  append_values(Flags, "-D__" + Name + "__",
                "-D__" + AMDGPU::getArchFamilyNameAMDGCN(Kind).upper() + "__");
  return Flags;
}

ir::Target amdTarget(const CompileOptions &Options) {
  constexpr unsigned KiB = 1024;
  const StringRef Processor = processorOf(Options);
  const unsigned Shared = Processor == "gfx950" ? 160 : Processor.starts_with("gfx125") ? 320 : 64;
  return ir::wideTarget(ir::Dialect::Hip, wavefrontOf(Options), Shared * KiB);
}

bool includesHip(const CompiledFile &File, const FileStates &Inputs) {
  constexpr StringRef Runtime = "hip/hip_runtime.h";
  return any_of(
             File.Diagnostics,
             [&](const ir::Diagnostic &Each) {
               return StringRef(Each.Message).contains(("'" + Runtime + "' was not found").str());
             }) ||
         any_of(Inputs, [&](const auto &Input) {
           return StringRef(Input.first).ends_with(Runtime) && Input.second != AbsentState;
         });
}

} // namespace gpurace::frontend
