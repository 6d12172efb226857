// Compiles a file on top of two cached, precompiled headers: the prelude, which all files share,
// and the includes that the file starts with.
#include "frontend/clang/Compile.h"

#include "frontend/clang/Dialect.h"
#include "frontend/clang/Emit.h"
#include "frontend/clang/Macros.h"
#include "frontend/clang/Parse.h"
#include "frontend/clang/Siblings.h"
#include "frontend/clang/Toolchain.h"
#include "support/Budgets.h"

#include "clang/Basic/Version.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Path.h"

#include <set>

using namespace llvm;

namespace gpurace::frontend {
namespace {

/// A kernel that the host does not see, or not under that name, keeps every legal size.
void adoptLaunches(ParseResult &Device, const ParseResult &Host) {
  for (auto [Kernel, Mangled] : zip_equal(Device.File.Kernels, Device.MangledNames)) {
    // Only the mangled name tells two instantiations `each<(lambda)>` apart.
    auto IsNamesake = [&](const KernelInfo &Other) {
      return Other.Name == Kernel.Name && Other.Where.Line == Kernel.Where.Line;
    };
    bool IsAmbiguous = count_if(Device.File.Kernels, IsNamesake) > 1 ||
                       count_if(Host.File.Kernels, IsNamesake) > 1;
    for (auto [Seen, SeenMangled] : zip_equal(Host.File.Kernels, Host.MangledNames)) {
      if (!IsNamesake(Seen) || (IsAmbiguous && SeenMangled != Mangled))
        continue;
      Kernel.Launches = Seen.Launches;
      if (Kernel.Obstacles.empty())
        Kernel.Obstacles = Seen.Obstacles;
    }
  }
  append_range(Device.File.Dependencies, Host.File.Dependencies);
}

ir::Term times(const ir::Term &T, int64_t Factor) {
  if (T->Op == ir::TermNode::Kind::Constant)
    return ir::constantTerm(T->Value * Factor);
  return Factor == 1
             ? T
             : std::make_shared<ir::TermNode>(ir::TermNode{
                   .Op = ir::TermNode::Kind::Mul, .Operands = {T, ir::constantTerm(Factor)}});
}

/// Merges the kernel's attributes, as the device's compiler sees them, into a launch.
void applyAttributes(const ir::Launch &Declared, ir::Launch &Launch) {
  Launch.MaxThreads = Declared.MaxThreads;
  if (Declared.Cluster)
    Launch.Cluster = Declared.Cluster;
  if (Declared.Block.Origin == ir::SizeOrigin::Open || !Declared.Cluster)
    return;
  // With `__block_size__` nvcc marks the kernel `.blocksareclusters`: its launch counts clusters.
  Launch.Block = Declared.Block;
  for (auto [Axis, Blocks] : zip(Launch.Grid.Axes, *Declared.Cluster))
    Axis = times(Axis, Blocks);
}

class Compilation {
public:
  Compilation(const CompileOptions &Options, CompilerFlags Flags, FileStates &Inputs)
      : Options(Options), Flags(std::move(Flags)), Inputs(Inputs),
        Path(resolvePath(Options, Options.File)), Headers(headerCache(Options)) {}

  Expected<ParseResult> run() {
    Expected<ParseResult> Device = parseFor(nullptr);
    Inputs.merge(Files->takeInputs());
    if (!Device)
      return Device.takeError();
    if (Device->NeedsHostView && Device->File.Module) {
      Expected<ParseResult> Host = parseFor(&*Device);
      Inputs.merge(Files->takeInputs());
      if (!Host)
        return Host.takeError();
      adoptLaunches(*Device, *Host);
      append_range(Device->Unseen, Host->Unseen);
    }
    for (KernelInfo &Kernel : Device->File.Kernels)
      for (ir::Launch &Launch : Kernel.Launches)
        applyAttributes(Kernel.Declared, Launch);
    return Device;
  }

private:
  /// Parses for the device where `Device` is null, and otherwise for the host's launches.
  Expected<ParseResult> parseFor(const ParseResult *Device) {
    Files = makeIntrusiveRefCnt<SourceFiles>(Options, Flags.SystemFolders);
    Files->ForHost = Device != nullptr;
    Expected<std::string> Text = Files->readSource(Path);
    if (!Text)
      return Text.takeError();
    ParseResult Failed;
    std::optional<CacheEntry> Prelude = prelude(Failed.File.Diagnostics);
    if (!Prelude)
      return Failed;
    Inputs.merge(Prelude->inputs());
    std::vector<std::string> OnPrelude = argumentsOn(*Prelude, "prelude.pch");
    append_range(OnPrelude, Flags.User);

    std::optional<CacheEntry> Includes =
        leadingIncludes(takeLeadingIncludes(*Text), OnPrelude, *Prelude);
    if (Includes) {
      // The header holds the effect of the user's macros and `-include` flags.
      std::vector<std::string> OnIncludes = argumentsOn(*Includes, "includes.pch");
      append_range(OnIncludes, Flags.SearchPaths);
      const std::vector<std::string> BuiltWith = OnPrelude;
      for (unsigned Runs = 1; Runs < budget::CompileRuns && OnPrelude == BuiltWith; ++Runs) {
        ParseResult Result = parse({Options, Files, OnIncludes, Path, *Text, Device});
        bool Again = needsRetry(Result.Retry, OnPrelude);
        if (Result.Retry.NeedsAllTokens)
          break;
        if (!Again)
          return Result;
        if (Text = Files->readSource(Path); !Text)
          return Text.takeError();
        takeLeadingIncludes(*Text);
      }
    }
    for (unsigned Runs = 1;; ++Runs) {
      if (Text = Files->readSource(Path); !Text)
        return Text.takeError();
      ParseResult Result = parse({Options, Files, OnPrelude, Path, *Text, Device});
      if (!needsRetry(Result.Retry, OnPrelude) || Runs == budget::CompileRuns)
        return Result;
    }
  }

  bool needsRetry(const RetryReasons &Found, std::vector<std::string> &Arguments) const {
    bool Changed = Found.AppliedFixIts;
    // An `assert` that the user's build never compiles may have rotted.
    if (Found.AssertFails && is_contained(Arguments, KeepAsserts)) {
      erase(Arguments, KeepAsserts);
      Changed = true;
    }
    // GPUVerify declared little, so its users' files bring their own `size_t` or `clock_t`.
    for (const std::string &Name : Found.Clashes) {
      std::string Rename = ("-D" + Twine(Name) + "=" + Name + "_").str();
      if (Options.GpuVerify && !is_contained(Arguments, Rename)) {
        Arguments.push_back(Rename);
        Changed = true;
      }
    }
    return Changed;
  }

  std::vector<std::string> argumentsOn(const CacheEntry &Header, StringRef Name) {
    Files->add(BuiltInFolder + Name, Header.contents());
    std::vector<std::string> Arguments = Flags.Prelude;
    append_values(Arguments, "-include-pch", (BuiltInFolder + Name).str());
    return Arguments;
  }

  std::optional<CacheEntry> prelude(std::vector<ir::Diagnostic> &Diagnostics) {
    std::vector<std::string> Key = Flags.Prelude;
    append_values(Key, clang::getClangFullVersion(), frontendVersion().str());
    if (std::optional<CacheEntry> Found = Files->findIn(Headers, Key))
      return Found;
    Inputs.merge(Files->takeInputs());
    PrecompileResult Built =
        precompile({CompileOptions(), Files, Flags.Prelude, (BuiltInFolder + "prelude.cu").str(),
                    "#include <prelude.cuh>\n"});
    if (Built.Image.empty()) {
      Diagnostics = {{.Message = "the CUDA headers do not compile with these flags"}};
      append_range(Diagnostics, Built.Diagnostics);
      return std::nullopt;
    }
    CacheEntry Header(Built.Image, Files->takeInputs());
    Headers.store(Key, Header);
    return Header;
  }

  /// Precompiles `Directives` as a file of their own beside the main one, so files of one folder
  /// that start with the same includes share the header.
  std::optional<CacheEntry> leadingIncludes(const std::string &Directives,
                                            const std::vector<std::string> &Arguments,
                                            const CacheEntry &Prelude) {
    if (Directives.empty())
      return std::nullopt;
    SmallString<128> Beside(sys::path::parent_path(Path));
    sys::path::append(Beside, "<includes>");
    std::vector<std::string> Key = Arguments;
    append_range(Key, Options.Assume);
    append_values(Key, Prelude.checksum().str(), Beside.str().str(), Directives);
    if (ErrorOr<std::string> Working = Files->getCurrentWorkingDirectory())
      Key.push_back(*Working);
    std::optional<CacheEntry> Header = Files->findIn(Headers, Key);
    if (Files->ForHost && (!Header || Files->anyUserFile(Header->inputs(), asksForSide))) {
      Key.emplace_back("host");
      Header = Files->findIn(Headers, Key);
    }
    if (!Header) {
      if (!Headers.isWritable())
        return std::nullopt;
      Inputs.merge(Files->takeInputs());
      PrecompileResult Built =
          precompile({Options, Files, Arguments, Beside.str().str(), Directives});
      // An empty image records that these directives cannot be precompiled.
      Header.emplace(Built.Image, Files->takeInputs());
      Headers.store(Key, *Header);
    }
    Inputs.merge(Header->inputs());
    // A header that includes the main file must see that file's include guard, which is not here.
    if (Header->contents().empty() || any_of(Header->inputs(), [&](const auto &Input) {
          return sys::path::filename(Input.first) == sys::path::filename(Path) &&
                 Input.second != AbsentState;
        }))
      return std::nullopt;
    return Header;
  }

  const CompileOptions &Options;
  CompilerFlags Flags;
  FileStates &Inputs;
  std::string Path;
  IntrusiveRefCntPtr<SourceFiles> Files;
  Cache Headers;
};

/// Adds to `Inputs`, also when it fails.
ParseResult parseFile(const CompileOptions &Options, FileStates &Inputs) {
  Expected<CompilerFlags> Flags = compilerFlags(Options);
  Expected<ParseResult> Result =
      Flags ? Compilation(Options, std::move(*Flags), Inputs).run() : Flags.takeError();
  if (Result)
    return std::move(*Result);
  ParseResult Failed;
  Failed.File.Diagnostics.push_back({.Message = toString(Result.takeError())});
  return Failed;
}

/// Parses with the macros of the build's compiler, or else with Clang's too: a library's branch for
/// nvcc and GCC may use extensions that Clang lacks.
ParseResult parseAsBuilt(const CompileOptions &Options, FileStates &Inputs) {
  ParseResult AsBuilt = parseFile(Options, Inputs);
  bool KernelsAreWhole = AsBuilt.File.Module &&
                         all_of(AsBuilt.File.Kernels,
                                [](const KernelInfo &Kernel) { return Kernel.Obstacles.empty(); });
  if (AsBuilt.Errors == 0 || KernelsAreWhole || Options.Poses != Compiler::Nvcc ||
      !SourceFiles(Options, {}).anyUserFile(Inputs, asksForCompiler))
    return AsBuilt;
  CompileOptions Lenient = Options;
  Lenient.Poses = Compiler::NvccOrClang;
  ParseResult AsClang = parseFile(Lenient, Inputs);
  if (std::pair(!AsClang.File.Module, AsClang.Errors) >=
      std::pair(!AsBuilt.File.Module, AsBuilt.Errors))
    return AsBuilt;
  AsClang.File.Diagnostics.push_back(
      {ir::Diagnostic::Level::Warning,
       {Options.File},
       "its code for nvcc cannot be parsed, so it is checked with '__clang__' defined"});
  return AsClang;
}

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

} // namespace

CompiledFile::CompiledFile() = default;
CompiledFile::CompiledFile(CompiledFile &&) noexcept = default;
CompiledFile::~CompiledFile() = default;

CompiledFile compile(const CompileOptions &Options) {
  FileStates Inputs;
  ParseResult Parsed = parseAsBuilt(Options, Inputs);
  CompiledFile &File = Parsed.File;
  File.Inputs = std::move(Inputs);
  linkSiblings(Options, File);
  if (File.Module)
    addUnseen(File, Parsed.Unseen);
  sort(File.Dependencies);
  File.Dependencies.erase(unique(File.Dependencies), File.Dependencies.end());
  return std::move(File);
}

} // namespace gpurace::frontend
