// Keeps the results of jobs from run to run. An entry is named by the program, the job's flags, the
// toolkit and the main file. It holds the state of every path that the preprocessor opened or
// looked for, and counts only while they are all the same.
#pragma once

#include "project/run/CheckFile.h"

namespace gpurace {

class ResultCache {
public:
  /// The path of the job's entry. Empty when its result is not to be kept.
  std::string entryFor(const Job &Work);
  /// Nothing when the entry is absent, damaged or out of date.
  std::optional<report::File> load(const std::string &Entry, const Job &Work);
  /// Does nothing when the folder cannot be written.
  static void store(const std::string &Entry, const Job &Work, const Checked &Done);

private:
  std::string ProgramHash;
  /// By path and state, since most jobs read the same headers.
  std::map<std::pair<std::string, std::string>, bool> IsCurrent;
};

} // namespace gpurace
