#include "repair/Rewrite.h"

#include "support/Files.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"

#include <csignal>
#include <unistd.h>

using namespace llvm;

namespace gpurace {

/// Makes `Text` all that the file holds, and waits for the disk, which may only then be full.
static std::error_code store(int Descriptor, StringRef Text) {
  for (size_t Done = 0; Done < Text.size();) {
    ssize_t Written = pwrite(Descriptor, Text.data() + Done, Text.size() - Done, off_t(Done));
    if (Written < 0)
      return errnoAsErrorCode();
    Done += Written;
  }
  return ftruncate(Descriptor, off_t(Text.size())) != 0 || fsync(Descriptor) != 0
             ? errnoAsErrorCode()
             : std::error_code();
}

Error rewriteFile(const std::string &Path, StringRef Old, StringRef New) {
  auto Refuse = [&](std::error_code Why, const std::string &More = "") {
    return failure("cannot write '{0}': {1}{2}", displayPath(Path), Why.message(), More);
  };
  // An interrupt waits until the file is whole.
  sigset_t All, Before;
  sigfillset(&All);
  sigprocmask(SIG_BLOCK, &All, &Before);
  int File = -1, Copy = -1;
  scope_exit Tidy([&] {
    for (int Descriptor : {File, Copy})
      if (Descriptor >= 0)
        close(Descriptor);
    sigprocmask(SIG_SETMASK, &Before, nullptr);
  });
  if (std::error_code Failed = sys::fs::openFileForWrite(Path, File, sys::fs::CD_OpenExisting))
    return Refuse(Failed);

  // The copy outlasts a crash, and a disk that lets no block be written again once it is full.
  SmallString<256> CopyPath;
  if (std::error_code Failed =
          sys::fs::createUniqueFile(Path + ".%%%%%%.orig", Copy, CopyPath, sys::fs::OF_None,
                                    sys::fs::owner_read | sys::fs::owner_write))
    return Refuse(Failed);
  std::error_code Failed = store(Copy, Old);
  if (!Failed)
    if (Failed = store(File, New); Failed && store(File, Old))
      return Refuse(Failed, "; its old text is in '" + displayPath(CopyPath) + "'");
  std::ignore = sys::fs::remove(CopyPath);
  return Failed ? Refuse(Failed) : Error::success();
}

} // namespace gpurace
