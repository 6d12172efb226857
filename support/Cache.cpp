#include "support/Cache.h"

#include "support/Files.h"
#include "support/Hash.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace gpurace {

// An entry is: the checksum of the rest, the size of the contents, the contents, and for each input
// its path and its state, each followed by a zero byte.
constexpr size_t SizeOffset = 32, ContentsOffset = 40;

CacheEntry::CacheEntry(StringRef Contents, const FileStates &Inputs) {
  std::string Whole(ContentsOffset, '\0');
  support::endian::write64le(&Whole[SizeOffset], Contents.size());
  Whole += Contents;
  for (const auto &[Path, State] : Inputs)
    Whole += (Path + Twine('\0') + State + Twine('\0')).str();
  Whole.replace(0, SizeOffset, hashText(StringRef(Whole).drop_front(SizeOffset)));
  Bytes = MemoryBuffer::getMemBufferCopy(Whole);
}

StringRef CacheEntry::contents() const {
  uint64_t Size = support::endian::read64le(Bytes->getBufferStart() + SizeOffset);
  return Bytes->getBuffer().substr(ContentsOffset, Size);
}

FileStates CacheEntry::inputs() const {
  SmallVector<StringRef> Parts;
  Bytes->getBuffer().drop_front(ContentsOffset + contents().size()).split(Parts, '\0');
  FileStates Inputs;
  for (size_t I = 0; I + 1 < Parts.size(); I += 2)
    Inputs.emplace_hint(Inputs.end(), Parts[I], Parts[I + 1]);
  return Inputs;
}

StringRef CacheEntry::checksum() const { return Bytes->getBuffer().take_front(SizeOffset); }

Cache::Cache(StringRef Root, StringRef Name, CachePruningPolicy Pruning) : Pruning(Pruning) {
  SmallString<128> Path(Root);
  if (Path.empty() && sys::path::cache_directory(Path))
    sys::path::append(Path, "gpurace");
  Folder = Path.empty() ? "" : (Path + "/" + Name).str();
}

std::string Cache::pathOf(ArrayRef<std::string> Key) const {
  // `pruneCache` only touches files with this prefix.
  return Folder + "/llvmcache-" + hashText(join(Key, StringRef("\0", 1)));
}

std::optional<CacheEntry> Cache::find(ArrayRef<std::string> Key, StateTest IsCurrent) const {
  auto File =
      MemoryBuffer::getFile(pathOf(Key), /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!File || (*File)->getBufferSize() < ContentsOffset)
    return std::nullopt;
  CacheEntry Entry(std::move(*File));
  if (Entry.checksum() != hashText(Entry.Bytes->getBuffer().drop_front(SizeOffset)))
    return std::nullopt;
  for (const auto &[Path, State] : Entry.inputs())
    if (!IsCurrent(Path, State))
      return std::nullopt;
  return Entry;
}

void Cache::store(ArrayRef<std::string> Key, const CacheEntry &Entry) const {
  if (!isWritable())
    return;
  consumeError(writeFile(pathOf(Key), Entry.Bytes->getBuffer()));
  pruneCache(Folder, Pruning);
}

bool Cache::isWritable() const {
  return !Folder.empty() && !sys::fs::create_directories(Folder) && sys::fs::can_write(Folder);
}

} // namespace gpurace
