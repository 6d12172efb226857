// Compiles a file on top of two cached, precompiled headers: the prelude, which all files share,
// and the includes that the file starts with.
#include "frontend/compile/Compile.h"

#include "frontend/compile/Dialect.h"
#include "frontend/compile/HeaderCache.h"
#include "frontend/compile/Parse.h"
#include "frontend/compile/Toolchain.h"

#include "clang/Basic/Version.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace gpurace::frontend {
namespace {

/// Each run mends every error of its kind that it meets, so few are ever needed.
constexpr unsigned MaxRuns = 5;

class Compilation {
public:
  Compilation(const CompileOptions &Options, CompilerFlags Flags)
      : Options(Options), Flags(std::move(Flags)), Path(resolvePath(Options, Options.File)),
        Files(makeIntrusiveRefCnt<SourceFiles>(Options, this->Flags.SystemFolders)),
        Cache(Options.CacheDir) {}

  Expected<CompiledFile> run() {
    Expected<std::string> Text = Files->readSource(Path);
    if (!Text)
      return Text.takeError();
    CompiledFile Failed;
    std::optional<PrecompiledHeader> Prelude = prelude(Failed.Diagnostics);
    if (!Prelude)
      return Failed;
    std::vector<std::string> OnPrelude = argumentsOn(*Prelude, "prelude.pch");
    append_range(OnPrelude, Flags.User);

    std::string Rest = *Text;
    std::optional<PrecompiledHeader> Includes =
        leadingIncludes(takeLeadingIncludes(Rest), OnPrelude, *Prelude);
    if (Includes) {
      // The header holds the effect of the user's macros and `-include` flags.
      std::vector<std::string> OnIncludes = argumentsOn(*Includes, "includes.pch");
      append_range(OnIncludes, Flags.SearchPaths);
      ParseResult Result = parse({Options, Files, OnIncludes, Path, Rest});
      if (!needsRetry(Result, OnPrelude) && !Result.NeedsAllTokens)
        return std::move(Result.File);
    }
    for (unsigned Runs = 1;; ++Runs) {
      if (Text = Files->readSource(Path); !Text)
        return Text.takeError();
      ParseResult Result = parse({Options, Files, OnPrelude, Path, *Text});
      if (!needsRetry(Result, OnPrelude) || Runs == MaxRuns)
        return std::move(Result.File);
    }
  }

private:
  bool needsRetry(const ParseResult &Result, std::vector<std::string> &Arguments) const {
    bool Changed = Result.Mended;
    // An `assert` that the user's build never compiles may have rotted.
    if (Result.AssertFails && Flags.DisablesAsserts && !is_contained(Arguments, "-DNDEBUG")) {
      Arguments.emplace_back("-DNDEBUG");
      Changed = true;
    }
    // GPUVerify declared little, so its users' files bring their own `size_t` or `clock_t`.
    for (const std::string &Name : Result.Clashes) {
      std::string Rename = ("-D" + Twine(Name) + "=" + Name + "_").str();
      if (Options.GpuVerify && !is_contained(Arguments, Rename)) {
        Arguments.push_back(Rename);
        Changed = true;
      }
    }
    return Changed;
  }

  std::vector<std::string> argumentsOn(const PrecompiledHeader &Header, StringRef Name) {
    Files->add(BuiltInFolder + Name, Header.image());
    std::vector<std::string> Arguments = Flags.Prelude;
    append_values(Arguments, "-include-pch", (BuiltInFolder + Name).str());
    return Arguments;
  }

  std::optional<PrecompiledHeader> prelude(std::vector<ir::Diagnostic> &Diagnostics) {
    std::vector<std::string> Key = Flags.Prelude;
    append_values(Key, clang::getClangFullVersion(), frontendVersion().str());
    if (std::optional<PrecompiledHeader> Found = Cache.find(Key, *Files))
      return Found;
    Files->takeInputs();
    PrecompileResult Built =
        precompile({CompileOptions(), Files, Flags.Prelude, (BuiltInFolder + "prelude.cu").str(),
                    "#include <prelude.cuh>\n"});
    if (Built.Image.empty()) {
      Diagnostics = {{.Message = "the CUDA headers do not compile with these flags"}};
      append_range(Diagnostics, Built.Diagnostics);
      return std::nullopt;
    }
    PrecompiledHeader Header(Built.Image, Files->takeInputs());
    Cache.store(Key, Header);
    return Header;
  }

  /// The directives are compiled as a file of their own beside the main one, so files of one
  /// folder that start alike share the header.
  std::optional<PrecompiledHeader> leadingIncludes(const std::string &Directives,
                                                   const std::vector<std::string> &Arguments,
                                                   const PrecompiledHeader &Prelude) {
    if (Directives.empty())
      return std::nullopt;
    SmallString<128> Beside(sys::path::parent_path(Path));
    sys::path::append(Beside, "<includes>");
    std::vector<std::string> Key = Arguments;
    append_range(Key, Options.Assume);
    append_values(Key, utostr(Prelude.checksum()), Beside.str().str(), Directives);
    if (ErrorOr<std::string> Working = Files->getCurrentWorkingDirectory())
      Key.push_back(*Working);
    std::optional<PrecompiledHeader> Header = Cache.find(Key, *Files);
    if (!Header) {
      if (!Cache.isWritable())
        return std::nullopt;
      Files->takeInputs();
      PrecompileResult Built =
          precompile({Options, Files, Arguments, Beside.str().str(), Directives});
      Header.emplace(Built.Image, Files->takeInputs());
      Cache.store(Key, *Header);
    }
    // A header that includes the main file back must meet its include guard as it is written.
    if (Header->image().empty() || any_of(Header->inputs(), [&](const auto &Input) {
          return sys::path::filename(Input.first) == sys::path::filename(Path) &&
                 Files->exists(Input.first);
        }))
      return std::nullopt;
    return Header;
  }

  const CompileOptions &Options;
  CompilerFlags Flags;
  std::string Path;
  IntrusiveRefCntPtr<SourceFiles> Files;
  HeaderCache Cache;
};

} // namespace

CompiledFile::CompiledFile() = default;
CompiledFile::CompiledFile(CompiledFile &&) noexcept = default;
CompiledFile::~CompiledFile() = default;

CompiledFile compile(const CompileOptions &Options) {
  Expected<CompilerFlags> Flags = compilerFlags(Options);
  Expected<CompiledFile> Result =
      Flags ? Compilation(Options, std::move(*Flags)).run() : Flags.takeError();
  if (Result)
    return std::move(*Result);
  CompiledFile Failed;
  Failed.Diagnostics.push_back({.Message = toString(Result.takeError())});
  return Failed;
}

} // namespace gpurace::frontend
