// `.gpurace.toml`, which holds flags by path and by kernel. docs/baselines.md shows one.
#pragma once

#include "project/plan/Options.h"

namespace gpurace {

class SettingsFile {
public:
  /// The nearest one in or above the folder of `File`.
  static std::optional<std::string> find(llvm::StringRef File);
  static llvm::Expected<SettingsFile> load(const std::string &Path);

  struct Rule {
    /// Globs. Empty for every file, and for every kernel.
    std::string Path, Kernel;
    FlagList Flags;
  };

  /// Those for this absolute path: the file's own flags, then its rules in order.
  std::vector<Rule> rulesFor(llvm::StringRef File) const;
  bool excludes(llvm::StringRef File) const;
  /// The real path of the baseline that it names, or empty. That is only ever read.
  const std::string &baseline() const { return Baseline; }

private:
  bool matches(llvm::StringRef Glob, llvm::StringRef File) const;

  std::string Directory, Baseline;
  std::vector<Rule> Rules;
  std::vector<std::string> Excluded;
};

} // namespace gpurace
