// Tells when a file that a result rests on has changed on disk. The server looks for itself: not
// every editor watches files, and none watches outside its workspace.
#pragma once

#include "llvm/Support/Chrono.h"

#include <map>
#include <vector>

namespace gpurace {

class Watch {
public:
  Watch() = default;
  /// Call it before a check of `File` starts. It watches the settings file and the database that
  /// apply, and the appearance of nearer ones. `Database` is what `-p` gave, if anything.
  Watch(std::string File, std::string Database);

  /// Adds a file that the check read, or looked for.
  void add(const std::string &Path);

  bool hasChanged() const;

private:
  /// The inode, the size and the time of the last change. All zero for an absent file.
  using Stamp = std::tuple<uint64_t, uint64_t, llvm::sys::TimePoint<>>;
  static Stamp stampOf(const std::string &Path);
  std::vector<std::string> flagFiles() const;

  std::string File, Database;
  std::vector<std::string> FlagFiles;
  llvm::sys::TimePoint<> Start;
  std::map<std::string, Stamp> Stamps;
  bool ChangedDuringCheck = false;
};

} // namespace gpurace
