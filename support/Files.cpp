#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/StringSaver.h"

#include <filesystem>

using namespace llvm;
namespace fs = std::filesystem;

namespace gpurace {

std::string absolutePath(StringRef Path, StringRef Directory) {
  SmallString<256> Whole((fs::path(Directory.str()) / Path.str()).string());
  std::ignore = sys::fs::make_absolute(Whole);
  sys::path::remove_dots(Whole);
  return Whole.str().str();
}

std::string realPath(StringRef Path, StringRef Directory) {
  std::string Absolute = absolutePath(Path, Directory);
  std::error_code Failed;
  fs::path Real = fs::weakly_canonical(Absolute, Failed);
  return Failed ? Absolute : Real.string();
}

const std::string &RealPaths::operator()(const std::string &Path) {
  auto [Entry, IsNew] = Known.try_emplace(Path);
  if (IsNew)
    Entry->second = realPath(Path);
  return Entry->second;
}

std::string displayPath(StringRef Absolute) {
  StringRef Below = Absolute;
  return (Below.consume_front(realPath(".") + "/") ? Below : Absolute).str();
}

bool isFile(const std::string &Path) { return sys::fs::is_regular_file(Path); }

std::optional<std::string> findAbove(StringRef File, ArrayRef<StringRef> Names) {
  for (StringRef Folder = sys::path::parent_path(File); !Folder.empty();
       Folder = sys::path::parent_path(Folder))
    for (StringRef Name : Names)
      if (std::string Path = absolutePath(Name, Folder); isFile(Path))
        return Path;
  return std::nullopt;
}

Expected<std::string> readFile(const std::string &Path) {
  auto Buffer = MemoryBuffer::getFileOrSTDIN(Path);
  if (!Buffer)
    return failure("cannot read '{0}': {1}", Path, Buffer.getError().message());
  return (*Buffer)->getBuffer().str();
}

Expected<json::Value> readJson(const std::string &Path) {
  Expected<std::string> Text = readFile(Path);
  if (!Text)
    return Text.takeError();
  StringRef Plain = *Text;
  Plain.consume_front(ByteOrderMark);
  Expected<json::Value> Parsed = json::parse(Plain);
  if (!Parsed)
    return failure("'{0}' is damaged, or is not JSON: {1}", Path, toString(Parsed.takeError()));
  return Parsed;
}

static std::error_code writeTo(raw_fd_ostream &&Out, StringRef Text) {
  Out << Text;
  Out.flush();
  std::error_code Failed = Out.error();
  Out.clear_error();
  return Failed;
}

/// The descriptor that `/dev/stdout`, `/dev/fd/3` or a link to one of them stands for.
static std::optional<int> descriptorOf(const std::string &Path) {
  constexpr unsigned MaxLinks = 40;
  fs::path At = absolutePath(Path);
  std::error_code Failed;
  for (unsigned Links = 0; Links < MaxLinks && fs::is_symlink(At, Failed); ++Links) {
    if (int Number = 0; fs::equivalent(At.parent_path(), "/proc/self/fd", Failed) &&
                        to_integer(At.filename().string(), Number))
      return Number;
    At = At.parent_path() / fs::read_symlink(At, Failed);
  }
  return std::nullopt;
}

bool isStream(const std::string &Path) {
  std::error_code Failed;
  return fs::is_other(Path, Failed) || descriptorOf(Path);
}

bool isReadOnly(const std::string &Path) {
  ErrorOr<sys::fs::perms> Mode = sys::fs::getPermissions(Path);
  return Mode && ((*Mode & sys::fs::all_write) == 0 || !sys::fs::can_write(Path));
}

// `writeToOutput` would replace a link or a pipe by a file, and lose the mode and the owner.
static std::error_code replaceFile(const std::string &Path, StringRef Text) {
  // To open it again would empty a log that the descriptor appends to.
  if (std::optional<int> Descriptor = descriptorOf(Path)) {
    outs().flush();
    return writeTo(raw_fd_ostream(*Descriptor, false), Text);
  }
  if (std::error_code Failed; isStream(Path)) {
    raw_fd_ostream Out(Path, Failed);
    return Failed ? Failed : writeTo(std::move(Out), Text);
  }
  if (isReadOnly(Path))
    return std::make_error_code(std::errc::permission_denied);
  std::string Target = realPath(Path);
  Expected<sys::fs::TempFile> Temporary = sys::fs::TempFile::create(Target + ".%%%%%%.tmp");
  if (!Temporary)
    return errorToErrorCode(Temporary.takeError());
  std::error_code Failed = writeTo(raw_fd_ostream(Temporary->FD, false), Text);
  if (sys::fs::file_status Old; !Failed && !sys::fs::status(Target, Old)) {
    // Only root may give a file away.
    std::ignore = sys::fs::changeFileOwnership(Temporary->FD, Old.getUser(), Old.getGroup());
    Failed = sys::fs::setPermissions(Temporary->FD, Old.permissions());
  }
  if (!Failed)
    return errorToErrorCode(Temporary->keep(Target));
  consumeError(Temporary->discard());
  return Failed;
}

Error writeFile(const std::string &Path, StringRef Text) {
  if (std::error_code Failed = replaceFile(Path, Text))
    return failure("cannot write '{0}': {1}", Path, Failed.message());
  return Error::success();
}

std::vector<std::string> splitWords(StringRef Text) {
  BumpPtrAllocator Memory;
  StringSaver Saver(Memory);
  SmallVector<const char *> Words;
  cl::TokenizeGNUCommandLine(Text, Saver, Words);
  return {Words.begin(), Words.end()};
}

} // namespace gpurace
