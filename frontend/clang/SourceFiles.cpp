#include "frontend/clang/SourceFiles.h"

#include "frontend/clang/Dialect.h"
#include "frontend/clang/Toolchain.h"
#include "frontend/clang/TorchHeaders.h"
#include "frontend/clang/host/DeviceText.h"
#include "frontend/clang/layers/Cut.h"
#include "support/Hash.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace gpurace::frontend {
namespace {

constexpr const char *FolderState = "folder", *ContentsPrefix = "contents ";

std::string stateByTime(const vfs::Status &Status) {
  return utostr(Status.getSize()) + " " +
         itostr(Status.getLastModificationTime().time_since_epoch().count());
}

std::string stateByContents(StringRef Text) { return ContentsPrefix + hashText(Text); }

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

bool isUserFile(const std::string &State) { return State.starts_with(ContentsPrefix); }

bool isCurrent(const std::string &Path, const std::string &State) {
  ErrorOr<vfs::Status> Status = vfs::getRealFileSystem()->status(Path);
  if (!Status || Status->isDirectory())
    return State == (Status ? FolderState : AbsentState);
  if (!isUserFile(State))
    return State == stateByTime(*Status);
  auto Buffer = MemoryBuffer::getFile(Path);
  return Buffer && State == stateByContents((*Buffer)->getBuffer());
}

SourceFiles::SourceFiles(const CompileOptions &Options, std::vector<std::string> SystemFolders)
    : ProxyFileSystem(makeIntrusiveRefCnt<vfs::OverlayFileSystem>(vfs::createPhysicalFileSystem())),
      Memory(makeIntrusiveRefCnt<vfs::InMemoryFileSystem>()), Poses(Options.Poses),
      Written(Options.Written),

      SystemFolders(std::move(SystemFolders)) {
  // A forced include is first looked for there.
  if (!Options.Directory.empty())
    std::ignore = getUnderlyingFS().setCurrentWorkingDirectory(Options.Directory);
  static_cast<vfs::OverlayFileSystem &>(getUnderlyingFS()).pushOverlay(Memory);
  for (const EmbeddedHeader &Header : embeddedHeaders())
    add(BuiltInFolder + Header.Name, Header.Text);
  for (const TorchStandIn &Row : torchStandIns())
    for (StringRef Name : split(Row.Headers, ' '))
      add(BuiltInFolder + "stand-in/" + Name, Row.Text);
  for (const auto &[Path, Text] : Options.Overlay)
    if (ErrorOr<vfs::Status> OnDisk = getUnderlyingFS().status(Path))
      Replaced[OnDisk->getUniqueID()] = Text;
    else
      add(resolvePath(Options, Path), Text);
}

void SourceFiles::add(const Twine &Path, StringRef Text) {
  Memory->addFileNoOwn(Path, 0, MemoryBufferRef(Text, ""));
}

bool SourceFiles::isSystem(StringRef Path) const {
  return Path.starts_with(BuiltInFolder) ||
         any_of(SystemFolders, [&](const std::string &Folder) { return Path.starts_with(Folder); });
}

Expected<std::string> SourceFiles::readSource(const std::string &Path) {
  auto Refuse = [&](const Twine &Why) { return createStringError("'" + Path + "' " + Why); };
  if (ErrorOr<vfs::Status> Status = status(Path); Status && Status->isDirectory())
    return Refuse("is a folder; name a source file, or a build folder with -p");
  auto Buffer = getBufferForFile(Path);
  if (!Buffer)
    return Refuse("cannot be read: " + StringRef(Buffer.getError().message()).lower());
  StringRef Text = (*Buffer)->getBuffer();
  if (hasUTF16ByteOrderMark(ArrayRef(Text.data(), Text.size())))
    return Refuse("is in UTF-16; save it as UTF-8");
  if (Text.contains('\0'))
    return Refuse("contains NUL bytes, so it is a binary file or in UTF-16, and not source code");
  if (Text.trim().empty())
    return Refuse("is empty");
  return Text.str();
}

std::optional<std::string> SourceFiles::textOf(const std::string &Path, const vfs::Status &Status) {
  std::string Text;
  if (auto Unsaved = Replaced.find(Status.getUniqueID()); Unsaved != Replaced.end())
    Text = Unsaved->second;
  else if (auto Buffer =
               getUnderlyingFS().getBufferForFile(Path, -1, /*RequiresNullTerminator=*/false))
    Text = (*Buffer)->getBuffer();
  else
    return std::nullopt;
  if (HidesDeviceCode)
    removeDeviceCode(Text);
  return Text;
}

std::string SourceFiles::writtenText(const std::string &Path) {
  ErrorOr<vfs::Status> Status = ProxyFileSystem::status(Path);
  return Status ? textOf(Path, *Status).value_or("") : "";
}

FileStates SourceFiles::statesOf(const FileStates &Read) {
  FileStates States = Read;
  for (auto &[Path, State] : States)
    if (isUserFile(State))
      State = stateOf(Path);
  return States;
}

bool SourceFiles::anyUserFile(const FileStates &Read, function_ref<bool(StringRef)> Test) {
  for (const auto &[Path, State] : Read)
    if (isUserFile(State))
      if (ErrorOr<vfs::Status> Status = ProxyFileSystem::status(Path);
          Status && Test(textOf(Path, *Status).value_or("")))
        return true;
  return false;
}

/// A user's file may be edited twice within its clock's tick, or only in an editor's buffer, so
/// its contents count. A system header's size and time do.
std::string SourceFiles::stateOf(const std::string &Path) {
  ErrorOr<vfs::Status> Status = ProxyFileSystem::status(Path);
  if (!Status || Status->isDirectory())
    return Status ? FolderState : AbsentState;
  if (isSystem(Path))
    return stateByTime(*Status);
  std::optional<std::string> Text = textOf(Path, *Status);
  return Text ? stateByContents(*Text) : AbsentState;
}

std::optional<CacheEntry> SourceFiles::findIn(const Cache &Store, ArrayRef<std::string> Key) {
  return Store.find(Key,
                    [&](const auto &Path, const auto &State) { return stateOf(Path) == State; });
}

/// The first state counts, and is taken before the file is read: should the file change meanwhile,
/// what is cached under that state is out of date.
void SourceFiles::record(const std::string &Path) {
  SmallString<256> Absolute(Path);
  std::ignore = makeAbsolute(Absolute);
  if (Absolute.starts_with(BuiltInFolder.drop_back()) || Absolute.str().contains(MadeUpName))
    return;
  if (auto [Entry, IsNew] = Inputs.try_emplace(Absolute.str().str()); IsNew)
    Entry->second = stateOf(Path);
}

FileStates SourceFiles::takeInputs() {
  StringSet<> Found;
  for (const auto &[Path, State] : Inputs)
    if (State != AbsentState)
      Found.insert(sys::path::filename(Path));
  // A system folder may gain a library that is missing now. That it gains a second copy of a header
  // is not worth thousands of lookups in each run.
  std::erase_if(Inputs, [&](const auto &Input) {
    return Input.second == AbsentState && isSystem(Input.first) &&
           Found.contains(sys::path::filename(Input.first));
  });
  return std::exchange(Inputs, {});
}

ErrorOr<vfs::Status> SourceFiles::status(const Twine &Path) {
  ErrorOr<vfs::Status> Status = ProxyFileSystem::status(Path);
  if (Status && Status->isDirectory())
    return Status;
  // Clang holds a file to the size that it first saw, so that must be the size of the respelt text.
  auto File = openFileForRead(Path);
  return File ? (*File)->status() : Status;
}

ErrorOr<std::unique_ptr<vfs::File>> SourceFiles::openFileForRead(const Twine &Name) {
  std::string Path = Name.str();
  record(Path);
  auto File = ProxyFileSystem::openFileForRead(Path);
  if (!File || isSystem(Path))
    return File;
  ErrorOr<vfs::Status> Status = (*File)->status();
  if (!Status)
    return File;
  auto Known = Respelt.find(Path);
  if (Known == Respelt.end()) {
    std::optional<std::string> Read = textOf(Path, *Status);
    if (!Read)
      return File;
    respellDialect(*Read, Poses, Written);

    Known = Respelt.emplace(Path, std::move(*Read)).first;
  }
  std::string Text = Known->second;
  for (const Edits &Round : Rounds)
    if (const auto Own = Round.find(Path); Own != Round.end())
      for (const auto &[Offset, Change] : reverse(Own->second))
        if (Offset <= Text.size())
          Text.replace(Offset, Change.first, Change.second);
  vfs::Status Sized = vfs::Status::copyWithNewSize(*Status, Text.size());
  return std::make_unique<TextFile>(Sized, std::move(Text));
}

} // namespace gpurace::frontend
