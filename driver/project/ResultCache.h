// Keeps the results of jobs from run to run. An entry's name is the hash of the program, the
// flags, the toolkit and every file that the job can read, so a stale entry is never found.
#pragma once

#include "driver/Job.h"
#include "driver/project/Includes.h"
#include "report/Report.h"

namespace gpurace::driver {

class ResultCache {
public:
  /// The path of the job's entry. Empty when its result is not to be kept.
  std::string entryFor(const Job &Work);
  /// Nothing when the entry is absent or damaged.
  std::optional<report::File> load(const std::string &Entry);
  /// Does nothing when a file has changed since `entryFor`, or the folder cannot be written.
  void store(const std::string &Entry, const Job &Work, const report::File &Result) const;

private:
  std::string dependencyHash(const report::File &Result);

  IncludeScanner Scanner;
  std::string ProgramHash;
};

} // namespace gpurace::driver
