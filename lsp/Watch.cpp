#include "lsp/Watch.h"

#include "project/plan/Database.h"
#include "project/plan/SettingsFile.h"
#include "support/Files.h"

#include <sys/stat.h>

using namespace llvm;

namespace gpurace {

Watch::Watch(std::string File, std::string Database)
    : File(std::move(File)), Database(std::move(Database)), FlagFiles(flagFiles()),
      Start(std::chrono::system_clock::now()) {
  for (const std::string &Path : FlagFiles)
    add(Path);
}

/// Takes ctime and not mtime, since `cp -p` restores the latter.
Watch::Stamp Watch::stampOf(const std::string &Path) {
  struct stat Status = {};
  if (stat(Path.c_str(), &Status) != 0)
    return {};
  return {Status.st_ino, Status.st_size,
          sys::toTimePoint(Status.st_ctim.tv_sec, Status.st_ctim.tv_nsec)};
}

std::vector<std::string> Watch::flagFiles() const {
  std::string Chosen = isFile(Database) ? Database : Database + "/compile_commands.json";
  return {SettingsFile::find(File).value_or(""),
          Database.empty() ? findDatabase(File).value_or("") : Chosen};
}

void Watch::add(const std::string &Path) {
  if (auto [Entry, IsNew] = Stamps.try_emplace(Path, stampOf(Path)); IsNew) {
    // A time in the future comes from another machine's clock, and says nothing.
    sys::TimePoint<> Changed = std::get<2>(Entry->second);
    ChangedDuringCheck |= Start < Changed && Changed <= std::chrono::system_clock::now();
  }
}

bool Watch::hasChanged() const {
  return !File.empty() &&
         (ChangedDuringCheck || flagFiles() != FlagFiles ||
          any_of(Stamps, [](const auto &Old) { return stampOf(Old.first) != Old.second; }));
}

} // namespace gpurace
