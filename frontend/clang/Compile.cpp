#include "frontend/clang/Compile.h"

#include "frontend/clang/Amd.h"
#include "frontend/clang/Compilation.h"
#include "frontend/clang/Emit.h"
#include "frontend/clang/Siblings.h"
#include "frontend/clang/host/Adopt.h"
#include "frontend/clang/host/HostProgram.h"
#include "frontend/clang/opencl/Kernels.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Regex.h"

#include <set>

using namespace llvm;

namespace gpurace::frontend {
namespace {

void addUnseen(CompiledFile &File, ArrayRef<UnseenKernel> Unseen) {
  std::set<std::pair<std::string, ir::Location>> Added;
  for (const UnseenKernel &Kernel : Unseen) {
    bool IsTrusted = Kernel.Obstacle.empty();
    if (!Added.emplace(Kernel.Name, IsTrusted ? ir::Location() : Kernel.Where).second)
      continue;
    if (IsTrusted) {
      File.Trusted.push_back({Kernel.Where, Kernel.Name});
      continue;
    }
    File.Kernels.push_back({.Name = Kernel.Name,
                            .Symbol = Kernel.Symbol.empty() ? "unseen" + utostr(Added.size())
                                                            : UndefinedPrefix + Kernel.Symbol,
                            .Where = Kernel.Where,
                            .Obstacles = {{Kernel.Where, Kernel.Obstacle}}});
    addStub(*File.Module, File.Kernels.back());
  }
}

/// The host's side has held each launch to NVIDIA's limits, which are lower along y and z.
void runOn(const ir::Target &Machine, KernelInfo &Kernel) {
  Kernel.Machines = {Machine};
  for (ir::Launch &Launch : Kernel.Launches) {
    const auto Passes = [](const ir::Term &Size, int64_t Limit) {
      return Size && (Size->Op != ir::TermNode::Kind::Constant || Size->Value > Limit);
    };
    if (Passes(Launch.Block.Axes[2], ir::Nvptx.Limits.BlockDim[2]) ||
        Passes(Launch.Grid.Axes[1], ir::Nvptx.Limits.GridDim[1]) ||
        Passes(Launch.Grid.Axes[2], ir::Nvptx.Limits.GridDim[2]))
      Launch.CannotStart = false;
  }
}

/// Whether a file with no build may have lost a kernel to an error that C++20 would not give.
bool mayNeedCxx20(const CompileOptions &Options, const CompiledFile &File) {
  if (!Options.Standard.empty() || !Options.Directory.empty() || !hasTwoSides(Options.Written) ||
      (File.compiles() && File.Uninstantiated.empty()))
    return false;
  const Regex Signs("in namespace 'std'|'(concept|requires|consteval|constinit|char8_t)'|"
                    "non-type template parameter cannot have type|'auto' not allowed");
  return any_of(File.Diagnostics,
                [&](const ir::Diagnostic &Each) { return Signs.match(Each.Message); });
}

} // namespace

CompiledFile::CompiledFile() = default;
CompiledFile::CompiledFile(CompiledFile &&) noexcept = default;
CompiledFile::~CompiledFile() = default;

bool CompiledFile::compiles() const {
  return Module && none_of(Diagnostics, [](const ir::Diagnostic &Each) {
           return Each.Weight == ir::Diagnostic::Level::Error;
         });
}

CompiledFile compile(const CompileOptions &Options) {
  FileStates Inputs;
  ParseResult Parsed = parseAsBuilt(Options, Purpose::Kernels, Inputs);
  if (Options.MayBeHip && includesHip(Parsed.File, Inputs)) {
    CompileOptions AsHip = Options;
    std::tie(AsHip.Written, AsHip.Poses, AsHip.MayBeHip) =
        std::tuple(Language::Hip, Compiler::Clang, false);
    CompiledFile File = compile(AsHip);
    File.Inputs.merge(Inputs);
    return File;
  }
  if (Parsed.Errors != 0 && mayNeedCxx20(Options, Parsed.File)) {
    CompileOptions Later = Options;
    Later.Standard = "c++20";
    if (parseAsBuilt(Later, Purpose::Kernels, Inputs).Errors < Parsed.Errors) {
      CompiledFile File = compile(Later);
      File.Inputs.merge(Inputs);
      File.Diagnostics.push_back({ir::Diagnostic::Level::Note,
                                  {Options.File},
                                  "it is checked as C++20, since it does not compile as C++17"});
      return File;
    }
  }
  if (Parsed.File.Module && Options.Written == Language::OpenCl) {
    opencl::complete(*Parsed.File.Module, Parsed.File.Kernels, Options.OpenCl);
  } else if (Parsed.File.Module) {
    const bool HasLibraryCalls = any_of(Parsed.Unseen, std::mem_fn(&UnseenKernel::IsInLibrary));
    // A library's host code, which this parse skips, may be all that instantiates a launch.
    const bool MayLaunch =
        Parsed.HostMayLaunch || HasLibraryCalls || !Parsed.File.Uninstantiated.empty();
    HostView Host = hostViewOf(Options, MayLaunch, !Parsed.File.Kernels.empty(), Inputs);
    if (HasLibraryCalls || lacksKernels(Parsed, Host))
      if (ParseResult Whole = parseAsBuilt(Options, Purpose::LibraryKernels, Inputs);
          Whole.File.Module && Whole.Errors <= Parsed.Errors) {
        // Its judgement of what a library runs stays, since it may have seen more of the library.
        Whole.Unseen = std::move(Parsed.Unseen);
        std::destroy_at(&Parsed);
        std::construct_at(&Parsed, std::move(Whole));
      }
    adoptLaunches(Parsed, std::move(Host), Options);
  }
  CompiledFile &File = Parsed.File;
  File.Inputs = std::move(Inputs);
  linkSiblings(Options, File);
  if (File.Module)
    addUnseen(File, Parsed.Unseen);
  if (Options.Written == Language::Hip)
    for (KernelInfo &Kernel : File.Kernels)
      runOn(amdTarget(Options), Kernel);
  sort(File.Dependencies);
  File.Dependencies.erase(unique(File.Dependencies), File.Dependencies.end());
  return std::move(File);
}

} // namespace gpurace::frontend
