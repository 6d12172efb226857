// From a file's name to the jobs that check it. Flags come from the compilation database, the
// settings file, the file's header and the command line, and each overrides those before it.
#pragma once

#include "driver/Header.h"
#include "driver/Job.h"
#include "driver/project/Database.h"
#include "driver/project/Includes.h"
#include "driver/project/SettingsFile.h"

namespace gpurace::driver {

struct Input {
  /// As the report spells it.
  std::string Path;
  std::string RealPath;
  std::optional<Header> Expects;
  /// One for each build command and combination of a sweep. None when a diagnostic is an error.
  std::vector<Job> Jobs;
  std::vector<ir::Diagnostic> Diagnostics;
};

class Planner {
public:
  /// `Unsaved` stands in for files on disk, by absolute path.
  explicit Planner(FlagList CommandLine, std::map<std::string, std::string> Unsaved = {})
      : CommandLine(std::move(CommandLine)), Unsaved(std::move(Unsaved)) {}

  /// Takes flags from this database, rather than from the one nearest to each file.
  llvm::Error useDatabase(const std::string &Path);
  /// The CUDA files of that database.
  std::vector<std::string> projectFiles() const;
  /// A settings file says that a run over many files leaves this one out.
  bool isExcluded(const std::string &Path);

  Input plan(const std::string &Path);

private:
  llvm::Error addJobs(Input &In);
  /// The job that checks `In` by compiling the file of `Build`.
  llvm::Expected<Job> settle(Input &In, const BuildCommand &Build);
  /// Never empty: a file that no database lists gets a command with no flags.
  std::vector<BuildCommand> commandsFor(const std::string &File, Input &In);
  std::vector<BuildCommand> includersOf(Input &Header);
  llvm::ArrayRef<BuildCommand> databaseFor(const std::string &File, Input &In);
  /// Null when there is none.
  llvm::Expected<const SettingsFile *> settingsFor(const std::string &File);

  FlagList CommandLine;
  std::map<std::string, std::string> Unsaved;
  std::optional<std::vector<BuildCommand>> Chosen;
  std::map<std::string, std::vector<BuildCommand>> Databases;
  std::map<std::string, SettingsFile> Settings;
  IncludeScanner Scanner;
};

/// `In`, with `Text` in the place of the file whose real path is given.
Input withText(Input In, const std::string &RealPath, const std::string &Text);

/// No flag leaves a kernel or a kind of finding out.
bool checksEverything(const Input &In);

} // namespace gpurace::driver
