#include "frontend/clang/HeaderCache.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SHA256.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using support::endian::read64le;
using support::endian::write64le;

namespace gpurace::frontend {
namespace {

// An entry is: the checksum of the rest, the image's size, the image, and for each input its path
// and its state, each followed by a zero byte.
constexpr size_t SizeOffset = 8, ImageOffset = 16;
constexpr uint64_t MaxCacheBytes = uint64_t{2} << 30;

} // namespace

PrecompiledHeader::PrecompiledHeader(StringRef Image, const FileStates &Inputs) {
  std::string Bytes(ImageOffset, '\0');
  write64le(&Bytes[SizeOffset], Image.size());
  Bytes += Image;
  for (const auto &[Path, State] : Inputs)
    Bytes += (Path + Twine('\0') + State + Twine('\0')).str();
  write64le(Bytes.data(), xxh3_64bits(StringRef(Bytes).drop_front(SizeOffset)));
  Entry = MemoryBuffer::getMemBufferCopy(Bytes);
}

StringRef PrecompiledHeader::image() const {
  return Entry->getBuffer().substr(ImageOffset, read64le(Entry->getBufferStart() + SizeOffset));
}

FileStates PrecompiledHeader::inputs() const {
  SmallVector<StringRef> Parts;
  Entry->getBuffer().drop_front(ImageOffset + image().size()).split(Parts, '\0');
  FileStates Inputs;
  for (size_t I = 0; I + 1 < Parts.size(); I += 2)
    Inputs.emplace_hint(Inputs.end(), Parts[I], Parts[I + 1]);
  return Inputs;
}

uint64_t PrecompiledHeader::checksum() const { return read64le(Entry->getBufferStart()); }

HeaderCache::HeaderCache(StringRef Chosen) {
  SmallString<128> Path(Chosen);
  if (Path.empty() && sys::path::cache_directory(Path))
    sys::path::append(Path, "gpurace");
  Folder = Path.empty() ? "" : (Path + "/headers").str();
}

std::string HeaderCache::pathOf(ArrayRef<std::string> Key) const {
  std::string Text = join(Key, StringRef("\0", 1));
  // `pruneCache` only touches files with this prefix.
  return Folder + "/llvmcache-" + toHex(SHA256::hash(arrayRefFromStringRef(Text)));
}

std::optional<PrecompiledHeader> HeaderCache::find(ArrayRef<std::string> Key,
                                                   SourceFiles &Files) const {
  auto Entry = MemoryBuffer::getFile(pathOf(Key), /*IsText=*/false,
                                     /*RequiresNullTerminator=*/false);
  if (!Entry || (*Entry)->getBufferSize() < ImageOffset)
    return std::nullopt;
  StringRef Bytes = (*Entry)->getBuffer();
  PrecompiledHeader Header(std::move(*Entry));
  if (Header.checksum() != xxh3_64bits(Bytes.drop_front(SizeOffset)))
    return std::nullopt;
  for (const auto &[Path, State] : Header.inputs())
    if (State != Files.stateOf(Path))
      return std::nullopt;
  return Header;
}

bool HeaderCache::isWritable() const {
  return !Folder.empty() && !sys::fs::create_directories(Folder) && sys::fs::can_write(Folder);
}

void HeaderCache::store(ArrayRef<std::string> Key, const PrecompiledHeader &Header) const {
  if (!isWritable())
    return;
  std::string Path = pathOf(Key);
  std::optional<sys::fs::TempFile> Draft =
      expectedToOptional(sys::fs::TempFile::create(Path + "-%%%%%%%%"));
  if (!Draft)
    return;
  raw_fd_ostream Out(Draft->FD, /*shouldClose=*/false, /*unbuffered=*/true);
  Out << Header.Entry->getBuffer();
  consumeError(Out.has_error() ? Draft->discard() : Draft->keep(Path));
  Out.clear_error();
  pruneCache(Folder, {.Interval = std::chrono::seconds(0), .MaxSizeBytes = MaxCacheBytes});
}

} // namespace gpurace::frontend
