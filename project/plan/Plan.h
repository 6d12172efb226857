// From a file's name to the jobs that check it. Flags come from the compilation database, the
// settings file, the file's header and the command line, and each overrides those before it.
#pragma once

#include "frontend/clang/Preprocess.h"
#include "project/plan/Database.h"
#include "project/plan/Header.h"
#include "project/plan/Job.h"
#include "project/plan/SettingsFile.h"

namespace gpurace {

struct Input {
  /// As the report spells it.
  std::string Path;
  std::string RealPath;
  std::optional<Header> Expects;
  /// One for each build command and combination of a sweep. None when a diagnostic is an error.
  std::vector<Job> Jobs;
  std::vector<ir::Diagnostic> Diagnostics;
  /// For a header, the files of the database that include it. It may change any of their kernels.
  std::vector<std::string> Includers;
  /// The real path of `--baseline`, or else of the one that its settings file names. May be empty.
  std::string Baseline;
  /// `--changed-since` kept it, and left other files out.
  bool IsOneOfChanged = false;
};

class Planner {
public:
  /// `Unsaved` stands in for files on disk, by absolute path.
  explicit Planner(FlagList CommandLine, std::map<std::string, std::string> Unsaved = {});

  /// Takes flags from this database, rather than from the one nearest to each file.
  llvm::Error useDatabase(const std::string &Path);
  /// The kernel files of that database.
  std::vector<std::string> projectFiles() const;
  /// A settings file says that a run over many files leaves this one out.
  bool isExcluded(const std::string &Path);

  /// Compiles no other file for its host code, and uses only what earlier runs have cached.
  bool OnlyCached = false;

  Input plan(const std::string &Path);

  /// The real paths of the files in the database of `Near` whose own text passes `Test`, or else of
  /// those that include a text which does.
  std::vector<std::string> filesThatRead(Input &Near,
                                         llvm::function_ref<bool(llvm::StringRef)> Test);

private:
  struct Database {
    llvm::Error load(const std::string &Path);

    /// Those that compile kernels, and the others.
    std::vector<BuildCommand> Commands, HostCommands;
    /// These two are filled when they are first needed.
    std::shared_ptr<frontend::Program> Siblings;
    std::vector<std::optional<frontend::Reach>> Reaches;
  };

  llvm::Error addJobs(Input &In);
  /// The job that checks `In` by compiling the file of `Build`.
  llvm::Expected<Job> settle(Input &In, const BuildCommand &Build);
  /// The options of a file that is no input, but is linked with one or scanned for its includes.
  CheckOptions optionsOf(const BuildCommand &Build);
  /// Whether `--target` leaves the command in.
  bool counts(const BuildCommand &Build) const;
  /// Empty for a file that no database lists.
  std::vector<BuildCommand> commandsFor(const std::string &File, Input &In);
  llvm::ArrayRef<std::optional<frontend::Reach>> reachesIn(Database &Project);
  /// The commands by which a header is checked.
  std::vector<BuildCommand> includersOf(Input &Header);
  std::shared_ptr<const frontend::Program> siblingsIn(Database &Project);
  Database &databaseFor(const std::string &File, Input &In);
  /// Null when there is none.
  llvm::Expected<const SettingsFile *> settingsFor(const std::string &File);
  /// Also null when it cannot be read, which `settle` reports.
  const SettingsFile *readableSettings(const std::string &File) {
    return llvm::expectedToOptional(settingsFor(File)).value_or(nullptr);
  }

  FlagList CommandLine;
  std::map<std::string, std::string> Unsaved;
  Options Asked;
  std::optional<Database> Chosen;
  /// By path. The one for an empty path has no commands.
  std::map<std::string, Database> Databases;
  std::map<std::string, SettingsFile> Settings;
};

/// `In`, with `Text` in the place of the file whose real path is given.
Input withText(Input In, const std::string &RealPath, const std::string &Text);

/// No flag leaves a kernel or a kind of finding out.
bool checksEverything(const Input &In);

} // namespace gpurace
