#include "project/run/ResultCache.h"

#include "project/run/Archive.h"
#include "project/run/Bundles.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <set>

using namespace llvm;

namespace gpurace {

constexpr uint64_t MaxCacheBytes = uint64_t{512} << 20;

/// Empty where results are not kept. One that rests on a card is made anew each time.
static std::string folderFor(const CheckOptions &Options) {
  if (!Options.KeepsResults || wantsBundles(Options))
    return "";
  if (!Options.Compile.CacheDir.empty())
    return Options.Compile.CacheDir + "/results";
  SmallString<128> Users;
  return sys::path::cache_directory(Users) ? (Users + "/gpurace/results").str() : "";
}

std::string ResultCache::entryFor(const Job &Work) {
  std::string Folder = folderFor(Work.Check);
  if (Folder.empty())
    return "";
  if (ProgramHash.empty()) {
    auto Program = MemoryBuffer::getFile(sys::fs::getMainExecutable(nullptr, nullptr),
                                         /*IsText=*/false, /*RequiresNullTerminator=*/false);
    if (!Program)
      return "";
    ProgramHash = hashText((*Program)->getBuffer());
  }
  std::string Key = ProgramHash + pack(Work);
  // So that the entries of two branches do not replace each other.
  Key += expectedToOptional(readFile(Work.Check.Compile.File)).value_or("");
  Job Copy = Work;
  forEachCompile(Copy, [&](const frontend::CompileOptions &Compile) {
    // Every release of a toolkit has a libdevice of its own.
    std::string Toolkit = realPath(frontend::libdevicePath(Compile));
    sys::fs::file_status Status;
    std::ignore = sys::fs::status(Toolkit, Status);
    Key += formatv("{0} {1} {2}", Toolkit, Status.getSize(),
                   sys::toTimeT(Status.getLastModificationTime()));
  });
  // `pruneCache` only touches files with this prefix.
  return Folder + "/llvmcache-" + hashText(Key);
}

static std::string siblingsKey(const Job &Work) {
  return Work.Check.Compile.Siblings ? Work.Check.Compile.Siblings->Key : "";
}

// An entry is these, each followed by a zero byte: the checksum of the rest; the key of the
// siblings if they count; the path and the state of each input; an empty path. Then comes the
// result.
std::optional<report::File> ResultCache::load(const std::string &Entry, const Job &Work) {
  std::optional<std::string> Bytes = expectedToOptional(readFile(Entry));
  if (!Bytes)
    return std::nullopt;
  StringRef Rest = *Bytes;
  auto Next = [&] {
    StringRef Field;
    std::tie(Field, Rest) = Rest.split('\0');
    return Field.str();
  };
  if (std::string Checksum = Next(); Checksum != hashText(Rest))
    return std::nullopt;
  if (std::string Siblings = Next(); !Siblings.empty() && Siblings != siblingsKey(Work))
    return std::nullopt;
  for (std::string Path = Next(); !Path.empty(); Path = Next()) {
    auto [Known, IsNew] = IsCurrent.try_emplace({Path, Next()});
    if (IsNew)
      Known->second = frontend::isCurrent(Path, Known->first.second);
    if (!Known->second)
      return std::nullopt;
  }
  report::File Result = unpack(Rest.str());
  Result.FromCache = true;
  Result.Spent = {};
  return Result;
}

void ResultCache::store(const std::string &Entry, const Job &Work, const Checked &Done) {
  StringRef Folder = sys::path::parent_path(Entry);
  if (Entry.empty() || Done.Result.Interrupted || Done.Result.Failed ||
      sys::fs::create_directories(Folder))
    return;
  // These texts are in the entry's name, and not on disk.
  std::set<std::string> Unsaved;
  for (const std::string &Path : make_first_range(Work.Check.Compile.Overlay))
    Unsaved.insert(realPath(Path));
  std::string Rest = (Done.UsesSiblings ? siblingsKey(Work) : "") + '\0';
  for (const auto &[Path, State] : Done.Inputs)
    if (Unsaved.empty() || !frontend::isUserFile(State) || !Unsaved.contains(realPath(Path)))
      Rest.append(Path).append(1, '\0').append(State) += '\0';
  Rest.append(1, '\0') += pack(Done.Result);
  consumeError(writeFile(Entry, hashText(Rest) + '\0' + Rest));
  pruneCache(Folder, {.MaxSizeBytes = MaxCacheBytes});
}

} // namespace gpurace
