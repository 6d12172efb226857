#include "driver/project/ResultCache.h"

#include "driver/Archive.h"
#include "driver/Files.h"
#include "driver/gpu/Bundles.h"

#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace gpurace::driver {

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
  Job Copy = Work;
  forEachCompile(Copy, [&](const frontend::CompileOptions &Compile) {
    // Every release of a toolkit has a libdevice of its own.
    std::string Toolkit = realPath(frontend::libdevicePath(Compile));
    sys::fs::file_status Status;
    std::ignore = sys::fs::status(Toolkit, Status);
    Key += formatv("{0} {1} {2}", Toolkit, Status.getSize(),
                   sys::toTimeT(Status.getLastModificationTime()));
    for (const auto &[Path, Hash] : Scanner.scan(Compile).Files)
      Key.append(Path).append(Hash) += '\0';
  });
  // `pruneCache` only touches files with this prefix.
  return Folder + "/llvmcache-" + hashText(Key);
}

/// Covers the headers that a macro names, which only the compile itself can tell.
std::string ResultCache::dependencyHash(const report::File &Result) {
  std::string Hashes;
  for (const std::string &Path : Result.Dependencies)
    Hashes += Scanner.hash(Path) + ' ';
  return hashText(Hashes);
}

// An entry is the checksum of the rest, the hash of the dependencies and the result, on a line
// each.
std::optional<report::File> ResultCache::load(const std::string &Entry) {
  std::optional<std::string> Bytes = expectedToOptional(readFile(Entry));
  if (!Bytes)
    return std::nullopt;
  auto [Checksum, Rest] = StringRef(*Bytes).split('\n');
  if (Checksum != hashText(Rest))
    return std::nullopt;
  auto [Dependencies, Packed] = Rest.split('\n');
  report::File Result = unpack(Packed.str());
  if (Dependencies != dependencyHash(Result))
    return std::nullopt;
  Result.FromCache = true;
  Result.Spent = {};
  return Result;
}

void ResultCache::store(const std::string &Entry, const Job &Work,
                        const report::File &Result) const {
  ResultCache Fresh;
  Fresh.ProgramHash = ProgramHash;
  StringRef Folder = sys::path::parent_path(Entry);
  // What made a compile fail, such as a missing library, may lie outside the key.
  if (Entry.empty() || Result.Interrupted || Result.Failed || Fresh.entryFor(Work) != Entry ||
      sys::fs::create_directories(Folder))
    return;
  std::string Rest = Fresh.dependencyHash(Result) + '\n' + pack(Result);
  consumeError(writeFile(Entry, hashText(Rest) + '\n' + Rest));
  pruneCache(Folder, {.MaxSizeBytes = MaxCacheBytes});
}

} // namespace gpurace::driver
