// From a file's name to the jobs that check it. Flags come from the compilation database, the
// settings file, the file's header and the command line, and each overrides those before it.
#pragma once

#include "driver/Header.h"
#include "driver/Job.h"
#include "report/Sources.h"

namespace gpurace::driver {

struct Input {
  /// As the report spells it.
  std::string Path;
  std::string RealPath;
  std::optional<Header> Expects;
  /// One for each combination of a sweep. None when a diagnostic is an error.
  std::vector<Job> Jobs;
  std::vector<ir::Diagnostic> Diagnostics;
};

class Planner {
public:
  explicit Planner(FlagList CommandLine) : CommandLine(std::move(CommandLine)) {}

  /// `Text`, where given, stands in for the file on disk.
  Input plan(const std::string &Path, const std::optional<std::string> &Text = std::nullopt);

private:
  FlagList CommandLine;
};

} // namespace gpurace::driver
