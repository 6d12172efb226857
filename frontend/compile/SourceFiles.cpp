#include "frontend/compile/SourceFiles.h"

#include "frontend/compile/Dialect.h"
#include "frontend/compile/Toolchain.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace gpurace::frontend {
namespace {

constexpr const char *Absent = "absent";

/// One stand-in serves for all of these. It is last on the search path, so the real ones win.
constexpr StringLiteral TorchHeaders =
    "torch/extension.h torch/types.h torch/all.h torch/torch.h torch/library.h torch/script.h "
    "torch/python.h torch/serialize/tensor.h ATen/ATen.h ATen/AccumulateType.h ATen/Dispatch.h "
    "ATen/OpMathType.h ATen/TensorUtils.h ATen/core/Tensor.h ATen/cuda/Atomic.cuh "
    "ATen/cuda/CUDAContext.h ATen/cuda/Exceptions.h c10/cuda/CUDAException.h c10/cuda/CUDAGuard.h "
    "c10/cuda/CUDAStream.h c10/macros/Macros.h c10/util/BFloat16.h c10/util/Exception.h "
    "c10/util/Half.h THC/THCAtomics.cuh";

class TextFile : public vfs::File {
public:
  TextFile(vfs::Status Status, std::string Text)
      : Status(std::move(Status)), Text(std::move(Text)) {}
  ErrorOr<vfs::Status> status() override { return Status; }
  ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine &Name, int64_t, bool,
                                                   bool) override {
    return MemoryBuffer::getMemBufferCopy(Text, Name);
  }
  std::error_code close() override { return {}; }

private:
  vfs::Status Status;
  std::string Text;
};

} // namespace

SourceFiles::SourceFiles(const CompileOptions &Options, std::vector<std::string> SystemFolders)
    : ProxyFileSystem(makeIntrusiveRefCnt<vfs::OverlayFileSystem>(vfs::getRealFileSystem())),
      Memory(makeIntrusiveRefCnt<vfs::InMemoryFileSystem>()),
      SystemFolders(std::move(SystemFolders)) {
  static_cast<vfs::OverlayFileSystem &>(getUnderlyingFS()).pushOverlay(Memory);
  for (const EmbeddedHeader &Header : embeddedHeaders())
    add(BuiltInFolder + Header.Name, Header.Text);
  for (StringRef Name : split(TorchHeaders, ' '))
    add(BuiltInFolder + "stand-in/" + Name, "#include <gpurace-torch.h>\n");
  for (const auto &[Path, Text] : Options.Overlay)
    add(resolvePath(Options, Path), Text);
}

void SourceFiles::add(const Twine &Path, StringRef Text) {
  Memory->addFileNoOwn(Path, 0, MemoryBufferRef(Text, ""));
}

bool SourceFiles::isSystem(StringRef Path) const {
  return any_of(SystemFolders, [&](const std::string &Folder) { return Path.starts_with(Folder); });
}

Expected<std::string> SourceFiles::readSource(const std::string &Path) {
  auto Refuse = [&](const Twine &Why) { return createStringError("'" + Path + "' " + Why); };
  if (ErrorOr<vfs::Status> Status = status(Path); Status && Status->isDirectory())
    return Refuse("is a folder; name a CUDA file, or a build folder with -p");
  auto Buffer = getBufferForFile(Path);
  if (!Buffer)
    return Refuse("cannot be read: " + StringRef(Buffer.getError().message()).lower());
  StringRef Text = (*Buffer)->getBuffer();
  if (hasUTF16ByteOrderMark(ArrayRef(Text.data(), Text.size())))
    return Refuse("is in UTF-16; save it as UTF-8");
  if (Text.contains('\0'))
    return Refuse("holds zero bytes, so it is a binary file or in UTF-16, and not CUDA source");
  if (Text.trim().empty())
    return Refuse("is empty");
  return Text.str();
}

bool SourceFiles::dependsOnSide(const std::string &Path) {
  if (isSystem(Path))
    return false;
  auto Buffer = getUnderlyingFS().getBufferForFile(Path);
  return Buffer && asksForSide((*Buffer)->getBuffer());
}

/// A user's file may be edited twice within its clock's tick, or only in an editor's buffer, so
/// its contents count. A system header's size and time do.
std::string SourceFiles::stateOf(const std::string &Path) {
  ErrorOr<vfs::Status> Status = ProxyFileSystem::status(Path);
  if (!Status)
    return Absent;
  if (isSystem(Path) || Status->isDirectory())
    return utostr(Status->getSize()) + " " +
           itostr(Status->getLastModificationTime().time_since_epoch().count());
  auto Buffer = getUnderlyingFS().getBufferForFile(Path);
  return Buffer ? utostr(xxh3_64bits((*Buffer)->getBuffer())) : Absent;
}

ErrorOr<vfs::Status> SourceFiles::status(const Twine &Path) {
  ErrorOr<vfs::Status> Status = ProxyFileSystem::status(Path);
  if (!Status && !isSystem(Path.str()))
    Inputs[Path.str()] = Absent;
  return Status;
}

ErrorOr<std::unique_ptr<vfs::File>> SourceFiles::openFileForRead(const Twine &Name) {
  std::string Path = Name.str();
  // The state comes first: should the file change meanwhile, the cache entry is out of date.
  std::string State = stateOf(Path);
  auto File = ProxyFileSystem::openFileForRead(Path);
  if (File || !isSystem(Path))
    Inputs[Path] = State;
  if (!File || isSystem(Path))
    return File;
  ErrorOr<vfs::Status> Status = (*File)->status();
  auto Buffer = (*File)->getBuffer(Path, -1, /*RequiresNullTerminator=*/false);
  if (!Status || !Buffer)
    return File;
  std::string Text = (*Buffer)->getBuffer().str();
  respellDialect(Text);
  if (ForHost)
    respellForHost(Text);
  for (Edits &Round : Rounds)
    for (const auto &[Offset, Change] : reverse(Round[Path]))
      if (Offset <= Text.size())
        Text.replace(Offset, Change.first, Change.second);
  vfs::Status Sized = vfs::Status::copyWithNewSize(*Status, Text.size());
  return std::make_unique<TextFile>(Sized, std::move(Text));
}

} // namespace gpurace::frontend
