#include "frontend/clang/host/HostUnit.h"

#include "frontend/clang/Compilation.h"
#include "frontend/clang/Toolchain.h"
#include "ir/SerialiseLaunch.h"
#include "support/Budgets.h"
#include "support/Files.h"
#include "support/Hash.h"
#include "support/Stop.h"
#include "support/Workers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace gpurace::frontend {
namespace {

/// The reader recurses as deeply as the code that it follows, and as its terms.
constexpr unsigned ReaderStack = 256U << 20;

CompileOptions forHost(CompileOptions Options) {
  Options.Instantiate = Options.Assume = {};
  return Options;
}

std::vector<std::string> keyOf(const CompileOptions &Options, const CompilerFlags &Flags) {
  std::vector<std::string> Key = {"unit", frontendVersion().str(), realPath(".", Options.Directory),
                                  Options.File, Options.Target};
  append_range(Key, concat<const std::string>(Flags.Prelude, Flags.User));
  return Key;
}

/// The inputs' states are those of the texts without device code.
CacheEntry compileUnit(const CompileOptions &Options) {
  FileStates Inputs;
  ParseResult Parsed = parseAsBuilt(forHost(Options), Purpose::HostCode, Inputs);
  CompiledHost Made{std::move(Parsed.Host), {}, {}, {}, {}, std::move(Parsed.File.Dependencies)};
  if (Made.Unit) {
    Made.Unit->File = realPath(resolvePath(Options, Options.File));
    Made.Unit->Target = Options.Target;
    Made.Symbols = host::linkageOf({&*Made.Unit});
  } else if (!Parsed.File.Diagnostics.empty()) {
    Made.Problem = Parsed.File.Diagnostics.back().Message;
  }
  return {packed(Made), Inputs};
}

/// Changes when the program does. Hashing it would take longer than a small file.
std::string programStamp() {
  sys::fs::file_status Status;
  std::ignore = sys::fs::status(sys::fs::getMainExecutable(nullptr, nullptr), Status);
  return utostr(Status.getSize()) + " " +
         itostr(Status.getLastModificationTime().time_since_epoch().count());
}

/// Works something out from units, in a process of its own.
template <typename Result>
std::optional<Result> cached(const std::string &What, ArrayRef<const CompiledHost *> Units,
                             const CompileOptions &Options,
                             function_ref<Result(ArrayRef<const host::Unit *>)> Compute) {
  std::vector<std::string> Key = {What, programStamp()};
  std::vector<const host::Unit *> Code;
  for (const CompiledHost *Each : Units) {
    Key.push_back(Each->Checksum);
    Code.push_back(&*Each->Unit);
  }
  const Cache Store = hostCache(Options);
  if (const std::optional<CacheEntry> Kept = Store.find(Key, [](auto &, auto &) { return true; }))
    return unpacked<Result>(Kept->contents().str());
  std::optional<Result> Made;
  runInWorkers(
      1, {.CpuSeconds = budget::CompileSeconds, .Stack = ReaderStack},
      [&](size_t) { return packed(Compute(Code)); },
      [&](size_t, Expected<std::string> Bytes) {
        if (const std::optional<std::string> Sent = expectedToOptional(std::move(Bytes))) {
          Store.store(Key, {*Sent, {}});
          Made = unpacked<Result>(*Sent);
        }
      });
  return Made;
}

} // namespace

std::vector<CompiledHost> compileHostCode(ArrayRef<const CompileOptions *> Files, unsigned Jobs,
                                          bool OnlyCached) {
  std::vector<CompiledHost> Results(Files.size());
  std::vector<std::pair<size_t, CompilerFlags>> Missing;
  auto Adopt = [&](size_t I, const CompilerFlags &Flags, const std::string &Contents,
                   const FileStates &Inputs) {
    Results[I] = unpacked<CompiledHost>(Contents);
    Results[I].Checksum = hashText(Contents);
    Results[I].Inputs = SourceFiles(*Files[I], Flags.SystemFolders).statesOf(Inputs);
  };
  for (const auto [I, Options] : enumerate(Files)) {
    checkpoint();
    Expected<CompilerFlags> Flags = compilerFlags(*Options, Side::Host);
    if (!Flags) {
      Results[I].Problem = toString(Flags.takeError());
      continue;
    }
    SourceFiles Sources(*Options, Flags->SystemFolders);
    Sources.HidesDeviceCode = hasTwoSides(Options->Written);
    if (const std::optional<CacheEntry> Kept =
            Sources.findIn(hostCache(*Options), keyOf(*Options, *Flags)))
      Adopt(I, *Flags, Kept->contents().str(), Kept->inputs());
    else if (!OnlyCached)
      Missing.emplace_back(I, std::move(*Flags));
  }
  using Sent = std::pair<std::string, FileStates>;
  runInWorkers(
      Missing.size(), {.Jobs = Jobs, .CpuSeconds = budget::CompileSeconds},
      [&](size_t Turn) {
        const auto &[I, Flags] = Missing[Turn];
        const CacheEntry Made = compileUnit(*Files[I]);
        hostCache(*Files[I]).store(keyOf(*Files[I], Flags), Made);
        return packed(Sent(Made.contents(), Made.inputs()));
      },
      [&](size_t Turn, Expected<std::string> Bytes) {
        const auto &[I, Flags] = Missing[Turn];
        if (!Bytes) {
          Results[I].Problem = "compiling it " + toString(Bytes.takeError());
          return;
        }
        const auto [Contents, Inputs] = unpacked<Sent>(*Bytes);
        Adopt(I, Flags, Contents, Inputs);
      });
  return Results;
}

host::Linkage linkageIn(ArrayRef<const CompiledHost *> Units, const CompileOptions &Options) {
  return cached<host::Linkage>("linkage", Units, Options, host::linkageOf)
      .value_or(host::Linkage());
}

std::optional<host::ProgramLaunches> launchesIn(ArrayRef<const CompiledHost *> Units,
                                                const host::ReadOptions &How,
                                                const CompileOptions &Options) {
  return cached<host::ProgramLaunches>(
      "launches" + packed(How), Units, Options,
      [&](ArrayRef<const host::Unit *> Code) { return host::readLaunches(Code, How); });
}

} // namespace gpurace::frontend
