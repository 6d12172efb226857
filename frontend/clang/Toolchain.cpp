#include "frontend/clang/Toolchain.h"

#include "frontend/clang/Amd.h"
#include "frontend/clang/Macros.h"
#include "frontend/clang/TorchHeaders.h"
#include "support/Budgets.h"

#include "clang/Basic/Diagnostic.h"
#include "clang/Basic/DiagnosticOptions.h"
#include "clang/Basic/Version.h"
#include "clang/Driver/Compilation.h"
#include "clang/Driver/Driver.h"
#include "clang/Driver/ToolChain.h"
#include "clang/Options/OptionUtils.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/VirtualFileSystem.h"
#include "llvm/TargetParser/Host.h"

#include <dlfcn.h>

using namespace llvm;

namespace gpurace::frontend {
namespace {

// Defines `Headers` and `Version`.
#include "Embedded.inc"

constexpr const char *CommonFlags[] = {
    "-fgnuc-version=4.2.1", "-fexceptions",
    // A compilation folder that no path starts with keeps file names as they were spelt.
    "-dwarf-version=4", "-fdebug-compilation-dir=.",
    // The cache checks precompiled headers before Clang sees them.
    "-fno-validate-pch",
    // Also silences the warnings that are errors by default, such as narrowing, which nvcc allows.
    "-Wno-everything", "-w", "-ferror-limit", "0", "-fno-caret-diagnostics", "-fno-spell-checking"};

constexpr const char *CxxFlags[] = {
    "-fcxx-exceptions", "-fno-threadsafe-statics", "-fpch-instantiate-templates",
    // Clang misreads `Types...[0]` from a precompiled header. libcu++ uses it where it can.
    "-U__cpp_pack_indexing",
    // With nvcc, a function that lacks its `return` gives some value, and its caller runs on.
    "-fno-strict-return"};

constexpr const char *CudaFlags[] = {
    "-x", "cuda",
    // Any version from 9.2 up selects today's form of `<<<>>>`.
    "-target-sdk-version=12.0",
    // Allows launches from device code, and variables of other files.
    "-fgpu-rdc", "-U__CLANG_RDC__", "-cuid=gpurace", "-fgpu-defer-diag",
    "-fcuda-allow-variadic-functions"};

constexpr const char *DeviceTriple = "nvptx64-nvidia-cuda";

constexpr const char *DeviceFlags[] = {
    "-triple", DeviceTriple, "-target-feature", "+ptx88",
    // Above -O0, so that functions may be inlined. No pass runs here.
    "-O1", "-disable-lifetime-markers", "-relaxed-aliasing", "-discard-value-names",
    // With its arguments, the name of a nested template can double with each level.
    "-debug-info-kind=standalone", "-gsimple-template-names=simple"};

constexpr const char *OpenClFlags[] = {"-x", "cl", "-fdeclare-opencl-builtins", "-cl-ext=+all",
                                       "-fgnu-keywords"};

constexpr const char *HostFlags[] = {
    "-debug-info-kind=line-tables-only", "-ffp-contract=off", "-disable-O0-optnone",
    // These make Clang say which class a virtual call goes through.
    "-flto-unit", "-fwhole-program-vtables"};

/// The installation of the Clang that this process has loaded. Asking the loader, rather than
/// the build, lets an installed tree move.
std::string clangPrefix() {
  Dl_info Library{};
  dladdr(reinterpret_cast<void *>(&clang::getClangFullVersion), &Library);
  SmallString<128> Path;
  if (sys::fs::real_path(Library.dli_fname, Path))
    Path = Library.dli_fname;
  return sys::path::parent_path(sys::path::parent_path(Path)).str();
}

struct Toolkit {
  std::string Root;
  std::string Include;
};

bool holdsToolkit(const Twine &Include) { return sys::fs::exists(Include + "/crt/host_defines.h"); }

std::optional<Toolkit> findToolkit(const CompileOptions &Options) {
  std::vector<std::string> Roots = {resolvePath(Options, Options.CudaPath)};
  if (Options.CudaPath.empty()) {
    // Headers of two toolkits do not mix, so one on the search path is the one to use.
    for (StringRef Folder : Options.PreprocessorFlags) {
      if (!Folder.consume_front("-I"))
        Folder.consume_front("-isystem");
      if (std::string Include = resolvePath(Options, Folder.rtrim('/'));
          !Folder.empty() && holdsToolkit(Include))
        return Toolkit{Include.substr(0, std::min(Include.rfind("/targets/"), Include.rfind('/'))),
                       Include};
    }
    Roots = {clangPrefix(), sys::Process::GetEnv("CUDA_HOME").value_or("/usr/local/cuda"), "/usr"};
  }
  const char *ForTarget = Triple(sys::getProcessTriple()).isAArch64()
                              ? "/targets/sbsa-linux/include"
                              : "/targets/x86_64-linux/include";
  for (const std::string &Root : Roots)
    for (const std::string &Include : {Root + "/include", Root + ForTarget})
      if (holdsToolkit(Include))
        return Toolkit{Root, Include};
  return std::nullopt;
}

/// Clang's driver knows where the host's C and C++ libraries are.
void addHostHeaders(std::vector<std::string> &Flags, Side For, Language Written) {
  clang::DiagnosticOptions DiagnosticOptions;
  clang::IgnoringDiagConsumer Ignore;
  clang::DiagnosticsEngine Diagnostics(clang::DiagnosticIDs::create(), DiagnosticOptions, &Ignore,
                                       /*ShouldOwnClient=*/false);
  std::string Program = clangPrefix() + "/bin/clang++";
  clang::driver::Driver Driver(Program, sys::getDefaultTargetTriple(), Diagnostics);
  std::unique_ptr<clang::driver::Compilation> Job(Driver.BuildCompilation(
      {Program.c_str(), "--no-default-config", "-fsyntax-only", "-x", "c++", "-"}));
  const clang::driver::ToolChain &Host = Job->getDefaultToolChain();
  opt::ArgStringList Includes;
  if (Written != Language::C)
    Host.AddClangCXXStdlibIncludeArgs(Job->getArgs(), Includes);
  Host.AddClangSystemIncludeArgs(Job->getArgs(), Includes);
  append_values(Flags, For == Side::Host ? "-triple" : "-aux-triple", Host.getTripleString(),
                "-resource-dir", Driver.ResourceDir);
  if (hasTwoSides(Written))
    append_values(Flags, "-internal-isystem", Driver.ResourceDir + "/include/cuda_wrappers");
  append_range(Flags, Includes);
}

/// System headers only test reserved macros and CUDA's own, so files that differ in others share
/// one prelude.
bool preludeMayTest(StringRef Macro) {
  return Macro.starts_with("_") || Macro.starts_with("CUDA_API");
}

void addPreprocessorFlags(const CompileOptions &Options, CompilerFlags &Flags) {
  ArrayRef<std::string> Rest = Options.PreprocessorFlags;
  while (!Rest.empty()) {
    StringRef Value = Rest.consume_front();
    for (StringRef Flag :
         {"-isystem", "-iquote", "-idirafter", "-include", "-imacros", "-I", "-D", "-U"}) {
      if (!Value.consume_front(Flag))
        continue;
      if (Value.empty() && !Rest.empty())
        Value = Rest.consume_front();
      bool IsMacro = Flag == "-D" || Flag == "-U";
      bool IsForced = Flag == "-include" || Flag == "-imacros";
      std::string Path = resolvePath(Options, Value);
      if (!IsMacro && (holdsToolkit(Path) ||
                       (StringRef(Path).ends_with("/cccl") && holdsToolkit(Path + "/.."))))
        break;
      if (Flag == "-D" && Value.split('=').first == "NDEBUG")
        Flags.User.emplace_back(KeepAsserts);
      // A build names PyTorch's folders with `-I`, though they hold a library.
      if ((Flag == "-I" || Flag == "-isystem") && holdsTorch(Path)) {
        Flag = "-isystem";
        for (std::vector<std::string> *List : {&Flags.User, &Flags.SearchPaths})
          append_values(*List, "-idirafter", BuiltInFolder.str() + "for-torch");
      }
      // A forced include that is not in the working folder is looked for on the search path.
      std::string Word = IsMacro || (IsForced && !sys::fs::exists(Path)) ? Value.str() : Path;
      bool IsShadowed =
          IsMacro && toShadow({Word.data(), Value.split('=').first.size()}, Options.Written);
      append_values(IsMacro && !IsShadowed && preludeMayTest(Value) ? Flags.Prelude : Flags.User,
                    Flag.str(), Word);
      if (!IsMacro && !IsForced)
        append_values(Flags.SearchPaths, Flag.str(), Path);
      break;
    }
  }
}

} // namespace

ArrayRef<EmbeddedHeader> embeddedHeaders() { return Headers; }

StringRef frontendVersion() { return Version; }

Cache headerCache(const CompileOptions &Options) {
  // One entry can take many megabytes, so each store prunes.
  return {Options.CacheDir,
          "headers",
          {.Interval = std::chrono::seconds(0), .MaxSizeBytes = budget::HeaderCacheMiB << 20}};
}

Cache hostCache(const CompileOptions &Options) {
  return {Options.CacheDir, "host", {.MaxSizeBytes = budget::HostCacheMiB << 20}};
}

std::string resolvePath(const CompileOptions &Options, StringRef Path) {
  if (Options.Directory.empty() || sys::path::is_absolute(Path))
    return Path.str();
  SmallString<128> Result(Options.Directory);
  sys::path::append(Result, Path);
  sys::path::remove_dots(Result);
  return Result.str().str();
}

static void addOpenClFlags(const CompileOptions &Options, std::vector<std::string> &Flags) {
  append_range(Flags, OpenClFlags);
  // The versions before 1.2 are a part of it.
  const std::string &Standard = Options.OpenCl.Standard;
  append_values(Flags, "-cl-std=" + std::max<std::string>(Standard, "CL1.2"), "-internal-isystem",
                clang::GetResourcesPath(clangPrefix() + "/bin/clang") + "/include",
                "-internal-isystem", BuiltInFolder.str());
}

/// For CUDA, HIP and the host's own languages, which all see the toolkit's headers.
static Error addToolkitFlags(const CompileOptions &Options, Side For,
                             std::vector<std::string> &Flags) {
  const bool IsHip = Options.Written == Language::Hip;
  std::optional<Toolkit> Cuda = findToolkit(IsHip ? CompileOptions() : Options);
  if (!Cuda)
    return createStringError(Options.CudaPath.empty()
                                 ? "no CUDA headers were found; name a toolkit with --cuda-path"
                                 : "no CUDA headers were found in '" + Options.CudaPath + "'");
  const bool IsForNvidia = !IsHip && !Options.Arch.starts_with("gfx");
  const std::vector<std::string> ForArch =
      architectureFlags(IsForNvidia ? Options : CompileOptions());
  const std::vector<std::string> ForAmd = amdFlags(Options, For == Side::Device);
  if (ForArch.empty() || ForAmd.empty())
    return createStringError("unknown architecture '" + Options.Arch + "'; try one like " +
                             (IsForNvidia ? "sm_80" : "gfx90a"));

  if (Options.Written == Language::C) {
    append_values(Flags, "-x", "c", "-std=gnu17");
  } else {
    append_range(Flags, CxxFlags);
    append_values(Flags, "-std=" + (Options.Standard.empty() ? "c++17" : Options.Standard), "-x",
                  "c++");
  }
  if (hasTwoSides(Options.Written)) {
    append_range(Flags, CudaFlags);
    // The host sees the list of all architectures, but not which one is being compiled.
    copy_if(ForArch, std::back_inserter(Flags), [&](StringRef Flag) {
      return For == Side::Device || Flag.starts_with("-D__CUDA_ARCH_LIST__");
    });
    if (For == Side::Host)
      append_values(Flags, "-aux-triple", DeviceTriple);
    else
      Flags.emplace_back("-fcuda-is-device");
  }
  // These go before the user's folders, which may hold AMD's own headers.
  if (IsHip) {
    append_range(Flags, ForAmd);
    append_values(Flags, "-I", BuiltInFolder.str() + "for-hip");
  }
  append_values(Flags, "-internal-isystem", BuiltInFolder.str() + "first");
  addHostHeaders(Flags, For, Options.Written);
  std::vector<std::string> Folders = {Cuda->Include, Cuda->Include + "/cccl"};
  // A toolkit that was installed in parts may lack a library, such as cuRAND.
  if (std::optional<Toolkit> Own = findToolkit({}); Own && Own->Include != Cuda->Include)
    append_values(Folders, Own->Include, Own->Include + "/cccl");
  append_values(Folders, BuiltInFolder.str(), BuiltInFolder.str() + "stand-in");
  for (const std::string &Folder : Folders)
    append_values(Flags, "-internal-isystem", Folder);
  return Error::success();
}

Expected<CompilerFlags> compilerFlags(const CompileOptions &Options, Side For) {
  CompilerFlags Flags;
  append_range(Flags.Prelude, CommonFlags);
  append_range(Flags.Prelude, For == Side::Host ? ArrayRef(HostFlags) : ArrayRef(DeviceFlags));
  if (Options.GpuVerify)
    Flags.Prelude.emplace_back("-D__GPURACE_GPUVERIFY__");
  if (Options.Written == Language::OpenCl)
    addOpenClFlags(Options, Flags.Prelude);
  else if (Error Failed = addToolkitFlags(Options, For, Flags.Prelude))
    return Failed;
  for (auto [Flag, Value] : zip(Flags.Prelude, drop_begin(Flags.Prelude)))
    if (StringRef(Flag).starts_with("-internal-"))
      Flags.SystemFolders.push_back(Value);
  Flags.User = shadowFlags(Options.Poses, Options.Written);
  addPreprocessorFlags(Options, Flags);
  return Flags;
}

unsigned toolkitVersion(const CompileOptions &Options) {
  std::optional<Toolkit> Cuda = findToolkit(Options);
  auto Header = MemoryBuffer::getFile(Cuda ? Cuda->Include + "/cuda.h" : "");
  unsigned Number = 0;
  if (Header)
    (*Header)->getBuffer().split("#define CUDA_VERSION ").second.consumeInteger(10, Number);
  return Number;
}

std::string libdevicePath(const CompileOptions &Options) {
  std::optional<Toolkit> Cuda = findToolkit(Options);
  return Cuda ? Cuda->Root + "/nvvm/libdevice/libdevice.10.bc" : "";
}

} // namespace gpurace::frontend
