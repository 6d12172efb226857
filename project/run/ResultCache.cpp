#include "project/run/ResultCache.h"

#include "frontend/clang/host/HostProgram.h"
#include "project/run/Archive.h"
#include "project/run/Bundles.h"
#include "support/Budgets.h"
#include "support/Files.h"
#include "support/Hash.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace gpurace {

/// The pseudo-path among an entry's inputs whose state is `frontend::Program::Key`.
constexpr const char *SiblingsInput = "<siblings>";

/// The same for what other files show of its launches. It sorts last, as it costs most to check.
constexpr const char *HostInput = "~host program";

static std::string hostDigest(Job Work) {
  std::string All;
  for (const CheckOptions *Check : Work.options())
    if (const frontend::CompileOptions &Compile = Check->Compile; Compile.Siblings)
      All += Compile.Siblings->Host->digest(Compile);
  return All;
}

static Cache cacheFor(const Job &Work) {
  return {Work.Check.Compile.CacheDir, "results", {.MaxSizeBytes = budget::ResultCacheMiB << 20}};
}

std::string ResultCache::keyFor(Job Work) {
  // A result that rests on a GPU is made anew each time.
  if (!Work.Check.KeepsResults || wantsBundles(Work.Check))
    return "";
  if (ProgramHash.empty()) {
    auto Program = MemoryBuffer::getFile(sys::fs::getMainExecutable(nullptr, nullptr),
                                         /*IsText=*/false, /*RequiresNullTerminator=*/false);
    if (!Program)
      return "";
    ProgramHash = hashText((*Program)->getBuffer());
  }
  std::string Key = ProgramHash + keyOf(Work);
  // So that the entries of two branches do not replace each other.
  Key += expectedToOptional(readFile(Work.Check.Compile.File)).value_or("");
  // `-include config.h` is first looked for in the working folder.
  Key += realPath(".", Work.Check.Compile.Directory);
  for (const CheckOptions *Check : Work.options()) {
    // Every release of a toolkit has a libdevice of its own.
    std::string Toolkit = realPath(frontend::libdevicePath(Check->Compile));
    sys::fs::file_status Status;
    std::ignore = sys::fs::status(Toolkit, Status);
    Key += formatv("{0} {1} {2}", Toolkit, Status.getSize(),
                   sys::toTimeT(Status.getLastModificationTime()));
  }
  return hashText(Key);
}

std::optional<report::File> ResultCache::load(const std::string &Key, const Job &Work) {
  auto Holds = [&](const std::string &Path, const std::string &State) {
    if (Path == HostInput)
      return State == hostDigest(Work);
    if (Path == SiblingsInput)
      return Work.Check.Compile.Siblings && State == Work.Check.Compile.Siblings->Key;
    auto [Known, IsNew] = IsCurrent.try_emplace({Path, State});
    if (auto [OfFile, Real] = StringRef(State).split('\n'); IsNew)
      Known->second =
          frontend::isCurrent(Path, OfFile.str()) && (Real.empty() || Real == realPath(Path));
    return Known->second;
  };
  std::optional<CacheEntry> Entry = Key.empty() ? std::nullopt : cacheFor(Work).find(Key, Holds);
  if (!Entry)
    return std::nullopt;
  report::File Result = unpack(Entry->contents().str());
  Result.FromCache = true;
  Result.Spent = {};
  return Result;
}

void ResultCache::store(const std::string &Key, const Job &Work, const Checked &Done) {
  if (Key.empty() || Done.Result.Interrupted || Done.Result.Failed)
    return;
  // The text of an unsaved file is in the key, and not on disk.
  FileStates Inputs = Done.Inputs;
  for (const std::string &Unsaved : make_first_range(Work.Check.Compile.Overlay))
    std::erase_if(Inputs, [Real = realPath(Unsaved)](const auto &Input) {
      return frontend::isUserFile(Input.second) && realPath(Input.first) == Real;
    });
  // The result names files by real path, so it is stale once a link leads to another copy.
  for (auto &[Path, State] : Inputs)
    if (frontend::isUserFile(State))
      State += '\n' + realPath(Path);
  if (Done.UsesSiblings)
    Inputs[SiblingsInput] = Work.Check.Compile.Siblings->Key;
  if (Done.UsesHostProgram)
    Inputs[HostInput] = hostDigest(Work);
  cacheFor(Work).store(Key, {pack(Done.Result), Inputs});
}

} // namespace gpurace
