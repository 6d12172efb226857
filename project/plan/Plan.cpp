#include "project/plan/Plan.h"

#include "frontend/clang/Siblings.h"
#include "frontend/clang/host/HostProgram.h"
#include "project/plan/Architectures.h"
#include "project/plan/Includes.h"
#include "project/plan/PlacedError.h"
#include "project/plan/Sweep.h"
#include "support/Budgets.h"
#include "support/Files.h"
#include "support/Hash.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace gpurace {

static bool isHeader(StringRef Path) {
  return is_contained(
      {".cuh", ".h", ".hh", ".hpp", ".hxx", ".inl", ".inc", ".ipp", ".tpp", ".tcc", ".cuinl"},
      sys::path::extension(Path));
}

static Error checkGlobalSize(const CheckOptions &Check) {
  if (Check.GridIsGlobal && Check.Block)
    for (const auto [Total, Local] : zip(Check.Grid->Axes, Check.Block->Axes))
      if (Local != 0 && Total % Local != 0)
        return failure("the global size {0} is no multiple of the local size {1}", Total, Local);
  return Error::success();
}

/// Applies the build's flags, and then the lists in order. An error says where its flag is written.
static Expected<CheckOptions> combine(const BuildCommand &Build, ArrayRef<FlagList> Lists,
                                      std::vector<ir::Diagnostic> &Warnings) {
  Options Settled;
  auto Apply = [&](const FlagList &List) -> Error {
    std::vector<ir::Diagnostic> SaidBefore;
    bool IsCommandLine = List.From == FlagList::Source::CommandLine;
    if (Error Failed = applyFlags(List, Settled, IsCommandLine ? SaidBefore : Warnings))
      return make_error<PlacedError>(List.Where, toString(std::move(Failed)));
    return Error::success();
  };
  frontend::CompileOptions &Compile = Settled.Check.Compile;
  Compile.File = Build.File;
  Compile.Directory = Build.Flags.Directory;
  const bool IsBuilt = !Build.Flags.Directory.empty();
  Compile.Written = IsBuilt ? Build.Written : kernelLanguageOf(Build.File).value_or(Build.Written);
  Compile.MayBeHip = !IsBuilt && Compile.Written == frontend::Language::Cuda;
  Compile.Target = Build.Target;
  Compile.IsRelocatable = Build.IsRelocatable;
  Compile.Poses = Build.IsClang ? frontend::Compiler::Clang : frontend::Compiler::Nvcc;
  if (Error Failed = Apply(Build.Flags))
    return Failed;
  if (IsBuilt)
    chooseArchitectures(Build, Settled.Check);
  for (const FlagList &List : Lists)
    if (Error Failed = Apply(List))
      return Failed;
  if (Compile.Written == frontend::Language::Cuda && Compile.Arch.starts_with("gfx"))
    Compile.Written = frontend::Language::Hip;
  if (is_contained({frontend::Language::Hip, frontend::Language::OpenCl}, Compile.Written)) {
    Compile.Poses = frontend::Compiler::Clang;
    Compile.MayBeHip = false;
  }
  // A size that is open may have more axes than the one that is given.
  if (!Settled.Check.Block || !Settled.Check.Grid)
    Compile.OpenCl.WorkDim = 0;
  if (Error Failed = checkGlobalSize(Settled.Check))
    return Failed;
  return Settled.Check;
}

/// Commands that compile the same code lie side by side, and count once.
static void addDistinct(std::vector<BuildCommand> &List, const BuildCommand &Build) {
  if (List.empty() || List.back().key() != Build.key())
    List.push_back(Build);
}

Planner::Planner(FlagList CommandLine, std::map<std::string, std::string> Unsaved)
    : CommandLine(std::move(CommandLine)), Unsaved(std::move(Unsaved)) {
  // Planning a file reports a bad flag.
  std::vector<ir::Diagnostic> SaidBefore;
  consumeError(applyFlags(this->CommandLine, Asked, SaidBefore));
}

Error Planner::Database::load(const std::string &Path) {
  Expected<std::vector<BuildCommand>> All = loadDatabase(Path);
  if (!All)
    return All.takeError();
  for (BuildCommand &Build : *All)
    (hasKernels(Build.Written) ? Commands : HostCommands).push_back(std::move(Build));
  return Error::success();
}

Error Planner::useDatabase(const std::string &Path) {
  if (Error Failed = Chosen.emplace().load(Path))
    return Failed;
  if (!Asked.Target.empty() && projectFiles().empty())
    return failure(
        "the database in '{0}' compiles no CUDA, HIP or OpenCL file for the target '{1}'", Path,
        Asked.Target);
  return Error::success();
}

bool Planner::counts(const BuildCommand &Build) const {
  return Asked.Target.empty() || Build.Target == Asked.Target;
}

std::vector<std::string> Planner::projectFiles() const {
  std::vector<std::string> Files;
  for (const BuildCommand &Build : Chosen->Commands)
    if (counts(Build))
      Files.push_back(displayPath(Build.RealPath));
  Files.erase(unique(Files), Files.end());
  return Files;
}

bool Planner::isExcluded(const std::string &Path) {
  const SettingsFile *Found = readableSettings(realPath(Path));
  return Found && Found->excludes(realPath(Path));
}

Expected<const SettingsFile *> Planner::settingsFor(const std::string &File) {
  std::optional<std::string> Path = SettingsFile::find(File);
  if (!Path)
    return nullptr;
  if (!Settings.contains(*Path)) {
    Expected<SettingsFile> Loaded = SettingsFile::load(*Path);
    if (!Loaded)
      return Loaded.takeError();
    Settings[*Path] = std::move(*Loaded);
  }
  return &Settings[*Path];
}

Planner::Database &Planner::databaseFor(const std::string &File, Input &In) {
  if (Chosen)
    return *Chosen;
  auto [Entry, IsNew] = Databases.try_emplace(findDatabase(File).value_or(""));
  if (IsNew && !Entry->first.empty())
    if (Error Failed = Entry->second.load(Entry->first))
      In.Diagnostics.push_back(diagnosticOf(std::move(Failed), ir::Diagnostic::Level::Warning));
  return Entry->second;
}

std::vector<BuildCommand> Planner::commandsFor(const std::string &File, Input &In) {
  std::string Real = realPath(File);
  std::vector<BuildCommand> Found;
  for (const BuildCommand &Command : databaseFor(Real, In).Commands)
    if (Command.RealPath == Real && counts(Command))
      addDistinct(Found, Command);
  // A kernel that the target launches may come from another target.
  if (Found.empty())
    for (const BuildCommand &Command : databaseFor(Real, In).Commands)
      if (Command.RealPath == Real)
        addDistinct(Found, Command);
  for (BuildCommand &Command : Found)
    Command.File = File;
  return Found;
}

CheckOptions Planner::optionsOf(const BuildCommand &Build) {
  // Planning that file reports what is wrong with its flags.
  std::vector<FlagList> Lists;
  if (const SettingsFile *Found = readableSettings(Build.RealPath))
    for (const SettingsFile::Rule &Rule : Found->rulesFor(Build.RealPath))
      if (Rule.Kernel.empty())
        Lists.push_back(Rule.Flags);
  Lists.push_back(CommandLine);
  std::vector<ir::Diagnostic> Unwanted;
  return expectedToOptional(combine(Build, Lists, Unwanted))
      .value_or(CheckOptions{.Compile = {.File = Build.File}});
}

std::shared_ptr<const frontend::Program> Planner::siblingsIn(Database &Project) {
  if (Project.Siblings || Project.Commands.empty())
    return Project.Siblings;
  Project.Siblings = std::make_shared<frontend::Program>();
  std::vector<BuildCommand> Distinct;
  for (const BuildCommand &Build : Project.Commands)
    if (hasTwoSides(Build.Written))
      addDistinct(Distinct, Build);
  std::string Flags;
  for (const BuildCommand &Build : Distinct) {
    Job Sibling{.Check = {.Compile = optionsOf(Build).Compile}};
    Flags += keyOf(Sibling);
    Project.Siblings->Files.push_back(std::move(Sibling.Check.Compile));
  }
  Project.Siblings->Key = hashText(Flags);
  Project.Siblings->Symbols = std::make_shared<frontend::SiblingSymbols>();
  Distinct.clear();
  for (const BuildCommand &Build : Project.HostCommands)
    addDistinct(Distinct, Build);
  for (const BuildCommand &Build : Distinct)
    Project.Siblings->HostFiles.push_back(optionsOf(Build).Compile);
  Project.Siblings->Host =
      std::make_shared<frontend::HostProgram>(*Project.Siblings, Asked.Jobs, OnlyCached);
  return Project.Siblings;
}

ArrayRef<std::optional<frontend::Reach>> Planner::reachesIn(Database &Project) {
  if (Project.Reaches.empty()) {
    std::vector<CheckOptions> Compiles;
    for (const BuildCommand &Build : Project.Commands)
      Compiles.emplace_back(optionsOf(Build)).Compile.Overlay = Unsaved;
    Project.Reaches =
        reachOf(to_vector_of<const CheckOptions *>(make_pointer_range(Compiles)), Asked.Jobs);
  }
  return Project.Reaches;
}

std::vector<BuildCommand> Planner::includersOf(Input &Header) {
  Database &Project = databaseFor(Header.RealPath, Header);
  std::vector<BuildCommand> Found;
  for (auto [Build, Reach] : zip(Project.Commands, reachesIn(Project))) {
    if (!counts(Build) || !Reach || !Reach->Files.contains(Header.RealPath))
      continue;
    Header.Includers.push_back(displayPath(Build.RealPath));
    BuildCommand Command = Build;
    // Under `-isystem` its includer would skip its kernels, so compile it alone with these flags.
    if (Reach->Libraries.contains(Header.RealPath)) {
      Command.File = absolutePath(Header.Path);
      Command.RealPath = Header.RealPath;
    }
    if (none_of(Found, [&](const BuildCommand &Other) { return Other.key() == Command.key(); }))
      Found.push_back(std::move(Command));
  }
  return Found;
}

std::vector<std::string> Planner::filesThatRead(Input &Near, function_ref<bool(StringRef)> Test) {
  std::map<std::string, bool> Tested;
  auto Passes = [&](const std::string &Path) {
    auto [Entry, IsNew] = Tested.try_emplace(Path);
    if (IsNew)
      Entry->second = Test(expectedToOptional(readFile(Path)).value_or(""));
    return Entry->second;
  };
  Database &Project = databaseFor(Near.RealPath, Near);
  std::vector<std::string> Found;
  for (const BuildCommand &Build : Project.Commands)
    if (Build.RealPath != Near.RealPath && Passes(Build.RealPath))
      Found.push_back(Build.RealPath);
  if (Found.empty())
    for (auto [Build, Reach] : zip(Project.Commands, reachesIn(Project)))
      if (Build.RealPath != Near.RealPath && Reach && any_of(Reach->Files, Passes))
        Found.push_back(Build.RealPath);
  return Found;
}

Expected<Job> Planner::settle(Input &In, const BuildCommand &Build) {
  if (!Build.Problem.empty())
    return make_error<PlacedError>(ir::Location{Build.RealPath}, Build.Problem);
  Expected<const SettingsFile *> Found = settingsFor(In.RealPath);
  if (!Found)
    return Found.takeError();
  std::vector<SettingsFile::Rule> Rules;
  if (*Found)
    Rules = (*Found)->rulesFor(In.RealPath);
  // What names a kernel overrides what names only its file.
  std::ranges::stable_partition(Rules, [](const auto &Rule) { return Rule.Kernel.empty(); });

  auto OptionsFor = [&](StringRef Kernel) {
    std::vector<FlagList> Lists;
    for (const SettingsFile::Rule &Rule : Rules)
      if (Rule.Kernel.empty() || Rule.Kernel == Kernel)
        Lists.push_back(Rule.Flags);
    if (In.Expects)
      Lists.push_back({FlagList::Source::Header,
                       In.Expects->Flags,
                       sys::path::parent_path(In.RealPath).str(),
                       {In.RealPath, 2}});
    Lists.push_back(CommandLine);
    Expected<CheckOptions> Check = combine(Build, Lists, In.Diagnostics);
    if (Check) {
      Check->Compile.Overlay = Unsaved;
      if (Check->Compile.Written != frontend::Language::OpenCl)
        Check->Compile.Siblings = siblingsIn(databaseFor(Build.RealPath, In));
    }
    return Check;
  };
  Job Work{.OnlyFile = Build.RealPath != In.RealPath || isHeader(In.Path) ? In.RealPath : ""};
  if (Error Failed = OptionsFor("").moveInto(Work.Check))
    return Failed;
  for (const SettingsFile::Rule &Rule : Rules)
    if (!Rule.Kernel.empty())
      if (Error Failed =
              OptionsFor(Rule.Kernel)
                  .moveInto(Work.Rules.emplace_back(Rule.Kernel, Rule.Flags.Where).Check))
        return Failed;
  return Work;
}

Error Planner::addJobs(Input &In) {
  std::string File = absolutePath(In.Path);
  if (sys::fs::is_directory(File))
    return failure("'{0}' is a folder; name its files, or give a build folder to -p", In.Path);
  if (uint64_t Size = 0; !sys::fs::file_size(File, Size) && Size > budget::SourceMiB << 20)
    return failure("'{0}' is above the limit of {1} MiB for a source file", In.Path,
                   budget::SourceMiB.Value);
  auto Buffer = Unsaved.find(File);
  Expected<std::string> Text = Buffer == Unsaved.end() ? readFile(In.Path) : Buffer->second;
  if (!Text)
    return Text.takeError();
  In.Expects = parseHeader(*Text);

  std::vector<BuildCommand> Builds = commandsFor(File, In);
  BuildCommand Plain{File, In.RealPath};
  Expected<Job> Alone = settle(In, Builds.empty() ? Plain : Builds.front());
  if (!Alone)
    return Alone.takeError();
  if (const std::string &Via = Alone->Check.Via; !Via.empty()) {
    if (!isFile(Via))
      return failure("--via: there is no file '{0}'", displayPath(Via));
    Plain = {Via, realPath(Via)};
    Builds = commandsFor(Via, In);
  } else if (Builds.empty() && (isHeader(File) || (Chosen && isFile(File)))) {
    Builds = includersOf(In);
  }
  if (Builds.empty())
    Builds = {Plain};

  for (const BuildCommand &Build : Builds) {
    Expected<Job> Work = settle(In, Build);
    if (!Work)
      return Work.takeError();
    Expected<std::vector<Job>> Swept = sweepJobs(*Work);
    if (!Swept)
      return Swept.takeError();
    append_range(In.Jobs, *Swept);
  }
  return Error::success();
}

Input Planner::plan(const std::string &Path) {
  Input In{Path, realPath(Path)};
  const SettingsFile *Nearest = readableSettings(In.RealPath);
  if (!Asked.Baseline.empty())
    In.Baseline = realPath(Asked.Baseline);
  // The baseline that is being written need not exist yet.
  else if (Nearest && Asked.WriteBaseline.empty())
    In.Baseline = Nearest->baseline();
  if (Error Failed = addJobs(In)) {
    In.Jobs.clear();
    In.Diagnostics.push_back(diagnosticOf(std::move(Failed)));
  }
  return In;
}

Input withText(Input In, const std::string &RealPath, const std::string &Text) {
  for (Job &Work : In.Jobs)
    for (CheckOptions *Check : Work.options())
      replaceText(Check->Compile, RealPath, Text);
  return In;
}

bool checksEverything(const Input &In) {
  return none_of(In.Jobs, [](const Job &Work) {
    // A rule's `--checks` is left to `looksFor`, which goes kernel by kernel.
    return !Work.Check.KernelGlobs.empty() || Work.Check.skipsFindings() ||
           any_of(Work.Rules, [](const KernelRule &R) { return R.Check.Rules.OnlyIntraGroup; });
  });
}

} // namespace gpurace
