#include "driver/Plan.h"

#include "driver/Files.h"
#include "driver/Sweep.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace gpurace::driver {

constexpr uint64_t MaxFileMiB = 64;

static bool isHeader(StringRef Path) {
  return is_contained({".cuh", ".h", ".hh", ".hpp", ".hxx", ".inl", ".inc"},
                      sys::path::extension(Path));
}

/// Applies the lists in order. An error says where its flag is written.
static Expected<CheckOptions> combine(ArrayRef<FlagList> Lists,
                                      std::vector<ir::Diagnostic> &Warnings) {
  Options Settled;
  for (const FlagList &List : Lists) {
    std::vector<ir::Diagnostic> SaidBefore;
    bool IsCommandLine = List.From == FlagList::Source::CommandLine;
    if (Error Failed = applyFlags(List, Settled, IsCommandLine ? SaidBefore : Warnings))
      return make_error<PlacedError>(List.Where, toString(std::move(Failed)));
  }
  return Settled.Check;
}

Error Planner::useDatabase(const std::string &Path) { return loadDatabase(Path).moveInto(Chosen); }

std::vector<std::string> Planner::projectFiles() const {
  std::vector<std::string> Files;
  append_range(Files, map_range(*Chosen, [](const auto &C) { return displayPath(C.RealPath); }));
  Files.erase(unique(Files), Files.end());
  return Files;
}

bool Planner::isExcluded(const std::string &Path) {
  // Planning the file reports a settings file that cannot be read.
  const SettingsFile *Found = expectedToOptional(settingsFor(realPath(Path))).value_or(nullptr);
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

ArrayRef<BuildCommand> Planner::databaseFor(const std::string &File, Input &In) {
  if (Chosen)
    return *Chosen;
  std::optional<std::string> Path = findDatabase(File);
  if (!Path)
    return {};
  auto [Entry, IsNew] = Databases.try_emplace(*Path);
  if (IsNew)
    if (Error Failed = loadDatabase(*Path).moveInto(Entry->second))
      In.Diagnostics.push_back(diagnosticOf(std::move(Failed), ir::Diagnostic::Level::Warning));
  return Entry->second;
}

std::vector<BuildCommand> Planner::commandsFor(const std::string &File, Input &In) {
  std::string Real = realPath(File);
  std::vector<BuildCommand> Found;
  for (const BuildCommand &Command : databaseFor(Real, In))
    if (Command.RealPath == Real)
      Found.emplace_back(Command).File = File;
  return Found.empty() ? std::vector<BuildCommand>{{File, Real}} : Found;
}

std::vector<BuildCommand> Planner::includersOf(Input &Header) {
  constexpr size_t MaxIncluders = 8;
  std::vector<BuildCommand> Found;
  for (const BuildCommand &Command : databaseFor(Header.RealPath, Header)) {
    std::vector<ir::Diagnostic> Unwanted;
    std::optional<CheckOptions> Check = expectedToOptional(combine(Command.Flags, Unwanted));
    if (!Check || Found.size() == MaxIncluders)
      continue;
    Check->Compile.File = Command.File;
    if (!Scanner.spellings(Check->Compile, Header.RealPath).empty())
      Found.push_back(Command);
  }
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

  std::vector<std::string> Siblings;
  if (Build.IsRelocatable)
    for (const BuildCommand &Other : databaseFor(Build.RealPath, In))
      if (Other.IsRelocatable && Other.RealPath != Build.RealPath)
        Siblings.push_back(Other.File);
  Siblings.erase(unique(Siblings), Siblings.end());

  auto OptionsFor = [&](StringRef Kernel) {
    std::vector<FlagList> Lists = {Build.Flags};
    for (const SettingsFile::Rule &Rule : Rules)
      if (Rule.Kernel.empty() || Rule.Kernel == Kernel)
        Lists.push_back(Rule.Flags);
    if (In.Expects)
      Lists.push_back({FlagList::Source::Header,
                       In.Expects->Flags,
                       sys::path::parent_path(In.RealPath).str(),
                       {In.RealPath, 2}});
    Lists.push_back(CommandLine);
    Expected<CheckOptions> Check = combine(Lists, In.Diagnostics);
    if (Check) {
      Check->Compile.File = Build.File;
      Check->Compile.Overlay = Unsaved;
      Check->Compile.Siblings = Siblings;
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
  if (uint64_t Size = 0; !sys::fs::file_size(File, Size) && Size > MaxFileMiB << 20)
    return failure("'{0}' is above the limit of {1} MiB for a source file", In.Path, MaxFileMiB);
  auto Buffer = Unsaved.find(File);
  Expected<std::string> Text = Buffer == Unsaved.end() ? readFile(In.Path) : Buffer->second;
  if (!Text)
    return Text.takeError();
  In.Expects = parseHeader(*Text);

  std::vector<BuildCommand> Builds = commandsFor(File, In), Includers;
  Expected<Job> Alone = settle(In, Builds.front());
  if (!Alone)
    return Alone.takeError();
  if (const std::string &Via = Alone->Check.Via; !Via.empty()) {
    if (!isFile(Via))
      return failure("--via: there is no file '{0}'", displayPath(Via));
    Builds = commandsFor(Via, In);
  } else if (isHeader(File)) {
    Includers = includersOf(In);
    if (!Includers.empty())
      Builds.front().Flags = Includers.front().Flags;
  }

  for (const BuildCommand &Build : Builds) {
    Expected<Job> Work = settle(In, Build);
    if (!Work)
      return Work.takeError();
    for (const BuildCommand &Includer : Includers)
      if (Error Failed = settle(In, Includer).moveInto(Work->Fallbacks.emplace_back()))
        return Failed;
    Expected<std::vector<Job>> Swept = sweepJobs(*Work, Scanner);
    if (!Swept)
      return Swept.takeError();
    append_range(In.Jobs, *Swept);
  }
  return Error::success();
}

Input Planner::plan(const std::string &Path) {
  Input In{Path, realPath(Path)};
  if (Error Failed = addJobs(In)) {
    In.Jobs.clear();
    In.Diagnostics.push_back(diagnosticOf(std::move(Failed)));
  }
  return In;
}

Input withText(Input In, const std::string &RealPath, const std::string &Text) {
  IncludeScanner Scanner;
  for (Job &Work : In.Jobs)
    forEachCompile(Work, [&](frontend::CompileOptions &Compile) {
      for (const std::string &Path : Scanner.spellings(Compile, RealPath))
        Compile.Overlay[Path] = Text;
    });
  return In;
}

bool checksEverything(const Input &In) {
  return none_of(In.Jobs, [](const Job &Work) {
    const CheckOptions &Check = Work.Check;
    return !Check.KernelGlobs.empty() || Check.Rules.OnlyDivergence || Check.Rules.OnlyIntraGroup;
  });
}

} // namespace gpurace::driver
