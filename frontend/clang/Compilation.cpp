#include "frontend/clang/Compilation.h"

#include "frontend/clang/Macros.h"
#include "frontend/clang/Toolchain.h"
#include "frontend/clang/layers/Layers.h"
#include "support/Budgets.h"

#include "clang/Basic/Version.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace gpurace::frontend {
namespace {

/// Clang's headers include `<stdint.h>` and nvcc's do not, so a file may have its own `uint64_t`.
constexpr StringRef OnlyClangDeclares = "^u?int(_least|_fast)?(8|16|32|64|ptr|max)_t$";

class Compilation {
public:
  Compilation(const CompileOptions &Options, CompilerFlags Flags, Purpose For, FileStates &Inputs)
      : Options(Options), Flags(std::move(Flags)), For(For), Inputs(Inputs),
        Path(resolvePath(Options, Options.File)), Headers(headerCache(Options)) {}

  Expected<ParseResult> run() {
    Expected<ParseResult> Result = parseOnHeaders();
    Inputs.merge(Files->takeInputs());
    return Result;
  }

private:
  Expected<ParseResult> parseOnHeaders() {
    Files = makeIntrusiveRefCnt<SourceFiles>(Options, Flags.SystemFolders);
    Files->HidesDeviceCode = For == Purpose::HostCode && hasTwoSides(Options.Written);
    Expected<std::string> Text = Files->readSource(Path);
    if (!Text)
      return Text.takeError();
    ParseResult Failed;
    std::optional<CacheEntry> Prelude = prelude(Failed.File.Diagnostics);
    if (!Prelude)
      return Failed;
    Inputs.merge(Prelude->inputs());
    Files->add(PreludeImage, Prelude->contents());
    std::vector<std::string> OnPrelude = Flags.Prelude;
    append_values(OnPrelude, "-include-pch", PreludeImage.str());
    append_range(OnPrelude, Flags.User);

    Layers Cached({Options, Files, OnPrelude, Path, *Text, For}, Flags, Prelude->checksum());
    Cached.load(Inputs);
    const std::vector<std::string> BuiltWith = OnPrelude;
    for (unsigned Runs = 1; Runs < budget::CompileRuns && !Cached.empty() && OnPrelude == BuiltWith;
         ++Runs) {
      const std::optional<ParseJob> Rest = Cached.job();
      if (!Rest)
        break;
      ParseResult Result = parse(*Rest);
      const bool Again = needsRetry(Result.Retry, OnPrelude);
      if (Result.Retry.NeedsAllTokens)
        Cached.shed();
      else if (!Again)
        return Result;
    }
    for (unsigned Runs = 1;; ++Runs) {
      if (Text = Files->readSource(Path); !Text)
        return Text.takeError();
      ParseResult Result = parse({Options, Files, OnPrelude, Path, *Text, For});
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
    // GPUVerify declared little, so its users' files bring their own `size_t` or `clock_t`. An
    // OpenCL file may define a built-in of an extension itself.
    for (const std::string &Name : Found.Clashes) {
      std::string Rename = ("-D" + Twine(Name) + "=" + Name + "_").str();
      if ((Options.GpuVerify || Options.Written == Language::OpenCl ||
           Regex(OnlyClangDeclares).match(Name)) &&
          !is_contained(Arguments, Rename)) {
        Arguments.push_back(Rename);
        Changed = true;
      }
    }
    for (const std::string &Name : Found.UnknownBuiltins)
      if (std::string Rename = "-D" + Name + "=__gpurace_unknown_builtin";
          Options.Written == Language::Hip && !is_contained(Arguments, Rename)) {
        Arguments.push_back(Rename);
        Changed = true;
      }
    return Changed;
  }

  std::optional<CacheEntry> prelude(std::vector<ir::Diagnostic> &Diagnostics) {
    std::vector<std::string> Key = Flags.Prelude;
    append_values(Key, clang::getClangFullVersion(), frontendVersion().str());
    if (std::optional<CacheEntry> Found = Files->findIn(Headers, Key))
      return Found;
    Inputs.merge(Files->takeInputs());
    PrecompileResult Built =
        precompile({CompileOptions(), Files, Flags.Prelude, (BuiltInFolder + "prelude.cu").str(),
                    "#include <prelude.cuh>\n", For == Purpose::HostCode ? For : Purpose::Kernels});
    if (Built.Image.empty()) {
      Diagnostics = {{.Message = "the built-in headers do not compile with these flags"}};
      append_range(Diagnostics, Built.Diagnostics);
      return std::nullopt;
    }
    CacheEntry Header(Built.Image, Files->takeInputs());
    Headers.store(Key, Header);
    return Header;
  }

  const CompileOptions &Options;
  CompilerFlags Flags;
  Purpose For;
  FileStates &Inputs;
  std::string Path;
  IntrusiveRefCntPtr<SourceFiles> Files;
  Cache Headers;
};

/// Adds to `Inputs`, also when it fails.
ParseResult parseFile(const CompileOptions &Options, Purpose For, FileStates &Inputs) {
  Expected<CompilerFlags> Flags =
      compilerFlags(Options, For == Purpose::HostCode ? Side::Host : Side::Device);
  Expected<ParseResult> Result =
      Flags ? Compilation(Options, std::move(*Flags), For, Inputs).run() : Flags.takeError();
  if (Result)
    return std::move(*Result);
  ParseResult Failed;
  Failed.File.Diagnostics.push_back({.Message = toString(Result.takeError())});
  return Failed;
}

} // namespace

ParseResult parseAsBuilt(const CompileOptions &Options, Purpose For, FileStates &Inputs) {
  ParseResult AsBuilt = parseFile(Options, For, Inputs);
  // OpenCL builds a program as 1.2 unless it is told otherwise, which only its host code would
  // show.
  if (AsBuilt.Errors != 0 && Options.Written == Language::OpenCl &&
      Options.OpenCl.Standard.empty()) {
    CompileOptions Later = Options;
    Later.OpenCl.Standard = "CL3.0";
    if (ParseResult AsLater = parseFile(Later, For, Inputs); AsLater.Errors < AsBuilt.Errors)
      return AsLater;
  }
  bool KernelsAreWhole = AsBuilt.File.compiles() &&
                         all_of(AsBuilt.File.Kernels,
                                [](const KernelInfo &Kernel) { return Kernel.Obstacles.empty(); });
  if (AsBuilt.Errors == 0 || KernelsAreWhole || Options.Poses != Compiler::Nvcc ||
      !SourceFiles(Options, {}).anyUserFile(Inputs, asksForCompiler))
    return AsBuilt;
  CompileOptions Lenient = Options;
  Lenient.Poses = Compiler::NvccOrClang;
  ParseResult AsClang = parseFile(Lenient, For, Inputs);
  auto Faults = [](const ParseResult &Each) {
    return std::pair(!Each.File.compiles() && !Each.Host, Each.Errors);
  };
  if (Faults(AsClang) >= Faults(AsBuilt))
    return AsBuilt;
  AsClang.File.Diagnostics.push_back(
      {ir::Diagnostic::Level::Warning,
       {Options.File},
       "its code for nvcc cannot be parsed, so it is checked with '__clang__' defined"});
  return AsClang;
}

} // namespace gpurace::frontend
