// Keeps the results of jobs from run to run. An entry is named by the program, the job's flags, the
// toolkit, the working folder and the main file. It holds the state of every path that the
// preprocessor opened or looked for, and counts only while they are all the same.
#pragma once

#include "project/run/CheckFile.h"

namespace gpurace {

class ResultCache {
public:
  /// Empty when the job's result is not to be kept.
  std::string keyFor(Job Work);
  /// Nothing when the entry is absent, corrupt or out of date.
  std::optional<report::File> load(const std::string &Key, const Job &Work);
  static void store(const std::string &Key, const Job &Work, const Checked &Done);

private:
  std::string ProgramHash;
  /// By path and state, since most jobs read the same headers.
  std::map<std::pair<std::string, std::string>, bool> IsCurrent;
};

} // namespace gpurace
