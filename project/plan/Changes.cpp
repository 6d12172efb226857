#include "project/plan/Changes.h"

#include "frontend/clang/host/HostProgram.h"
#include "project/plan/Includes.h"
#include "support/Files.h"
#include "support/Stop.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/GlobPattern.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <deque>
#include <set>

using namespace llvm;

namespace gpurace {
namespace {

/// Even a new file of such a name, which Git does not track yet, can change the flags of any
/// source.
constexpr StringRef BuildFiles[] = {".gpurace.toml", "CMakeLists.txt", "CMakePresets.json",
                                    "*.cmake",       "*.in",           "*[Mm]akefile",
                                    "*.mk",          "meson.build",    "setup.py",
                                    "BUILD*",        "*.bzl",          "compile_commands.json"};

/// These matter only to the compiles that read them.
constexpr StringRef Sources[] = {"*.cu",  "*.cuh", "*.h",   "*.hh",  "*.hpp",
                                 "*.hxx", "*.inl", "*.ipp", "*.tpp", "*.c",
                                 "*.cc",  "*.cpp", "*.cxx", "*.hip", "*.cl"};
/// No build runs these.
constexpr StringRef Documents[] = {"*.md",       "*.rst",      "*.png",   "*.jpg",    "*.svg",
                                   "*.gif",      "*.pdf",      "*.html",  "LICENSE*", "README*",
                                   "CHANGELOG*", ".gitignore", ".clang-*"};

bool isAmong(ArrayRef<StringRef> Globs, StringRef Path) {
  return any_of(Globs, [&](StringRef Glob) {
    return cantFail(GlobPattern::create(Glob)).match(sys::path::filename(Path));
  });
}

/// In a build folder below `Root`, which Git may not have been told to ignore.
bool isGenerated(StringRef Path, StringRef Root) {
  std::optional<std::string> Cache = findAbove(Path, {"CMakeCache.txt"});
  return Cache && sys::path::parent_path(*Cache).size() > Root.size();
}

Expected<std::string> git(StringRef Folder, ArrayRef<StringRef> Words) {
  ErrorOr<std::string> Program = sys::findProgramByName("git");
  if (!Program)
    return failure("--changed-since needs 'git' on the PATH");
  SmallString<128> Output;
  if (std::error_code Failed = sys::fs::createTemporaryFile("gpurace", "txt", Output))
    return failure("cannot make a temporary file: {0}", Failed.message());
  FileRemover Remove(Output);
  SmallVector<StringRef> Arguments = {"git", "-C", Folder};
  append_range(Arguments, Words);
  int Status =
      sys::ExecuteAndWait(*Program, Arguments, std::nullopt, {"", Output.str(), std::nullopt});
  // Ctrl-C ends Git too.
  checkpoint();
  if (Status != 0)
    return failure("--changed-since: 'git {0}' failed", join(Words, " "));
  return readFile(Output.str().str());
}

/// What Git says of the work tree, with real paths.
struct Changes {
  std::string Root;
  std::set<std::string> Changed;
  /// Git watches these, and they are as they were.
  std::set<std::string> Unchanged;
  /// Changed files of no known kind. One that no compile reads may be a script that sets flags.
  std::set<std::string> Unexplained;
  bool BuildChanged = false;
  /// The lines that were added or removed.
  std::string Lines;

  /// Whether the path, or something in or above it, has changed.
  bool touches(const std::string &Path) const {
    for (StringRef Above = Path; !Above.empty(); Above = sys::path::parent_path(Above))
      if (Changed.contains(Above.str()))
        return true;
    auto Below = Changed.lower_bound(Path + "/");
    return Below != Changed.end() && Below->starts_with(Path + "/");
  }

  /// Outside every repository and build folder, so that no commit can have changed it.
  static bool isInstalled(const std::string &Path) {
    for (StringRef Folder = Path; !(Folder = sys::path::parent_path(Folder)).empty();)
      for (const char *Sign : {"/.git", "/CMakeCache.txt", "/compile_commands.json"})
        if (sys::fs::exists(Folder + Sign))
          return false;
    return true;
  }

  /// Whether a compile that reads these files must be checked. Git cannot vouch for a file that is
  /// generated, copied or in another repository, so such a file counts as changed.
  bool affects(const std::optional<frontend::Reach> &Read) const {
    return !Read || any_of(Read->Absent, [&](const std::string &Path) { return touches(Path); }) ||
           any_of(Read->Files, [&](const std::string &Path) {
             return touches(Path) || !(Unchanged.contains(Path) ||
                                       (Read->Libraries.contains(Path) && isInstalled(Path)));
           });
  }
};

Expected<Changes> changesSince(StringRef Revision) {
  Expected<std::string> Top = git(".", {"rev-parse", "--show-toplevel"});
  if (!Top)
    return Top.takeError();
  Changes Found{realPath(StringRef(*Top).rtrim('\n'))};
  auto ForEach = [&](ArrayRef<StringRef> Words, function_ref<void(StringRef)> Visit) -> Error {
    Expected<std::string> Names = git(Found.Root, Words);
    if (!Names)
      return Names.takeError();
    for (StringRef Name : split(*Names, '\0'))
      if (!Name.empty())
        Visit(Name);
    return Error::success();
  };
  auto Changed = [&](StringRef Name) {
    std::string Path = realPath(Name, Found.Root);
    Found.Changed.insert(Path);
    Found.BuildChanged |= isAmong(BuildFiles, Name);
    if (!isAmong(Sources, Name) && !isAmong(Documents, Name))
      Found.Unexplained.insert(Path);
  };
  auto Untracked = [&](StringRef Name) {
    Found.BuildChanged |=
        isAmong(BuildFiles, Name) && !isGenerated(realPath(Name, Found.Root), Found.Root);
  };
  // Any tag but `H` says that Git was told not to look at the file, as by `--assume-unchanged`.
  auto Tracked = [&](StringRef Line) {
    if (Line.consume_front("H "))
      Found.Unchanged.insert(absolutePath(Line, Found.Root));
  };
  if (Error Failed = ForEach({"diff", "--name-only", "--no-renames", "--ignore-submodules=none",
                              "-z", "--end-of-options", Revision, "--"},
                             Changed))
    return Failed;
  if (Error Failed = ForEach({"ls-files", "--others", "--exclude-standard", "-z"}, Untracked))
    return Failed;
  if (Error Failed = ForEach({"ls-files", "-v", "--recurse-submodules", "-z"}, Tracked))
    return Failed;
  if (Error Failed =
          git(Found.Root, {"diff", "--unified=0", "--no-renames", "--no-ext-diff", "--no-textconv",
                           "--submodule=diff", "--end-of-options", Revision, "--"})
              .moveInto(Found.Lines))
    return Failed;
  return Found;
}

/// Whether the host code of another file, or a call that is gone, may have changed its launches.
bool hasChangedCallers(const Job &Work, const Changes &Tree) {
  const frontend::CompileOptions &Compile = Work.Check.Compile;
  if (!Compile.Siblings)
    return false;
  const auto [Paths, Names] = Compile.Siblings->Host->linksOf(Compile);
  return any_of(Paths,
                [&](const std::string &Path) {
                  return Tree.touches(Path) ||
                         !(Tree.Unchanged.contains(Path) || Changes::isInstalled(Path));
                }) ||
         any_of(Names,
                [&](const std::string &Name) { return StringRef(Tree.Lines).contains(Name); });
}

} // namespace

Error keepChanged(std::vector<Input> &Inputs, const std::string &Revision, unsigned Jobs) {
  Expected<Changes> Tree = changesSince(Revision);
  if (!Tree)
    return Tree.takeError();
  if (Tree->BuildChanged)
    return Error::success();

  // The compiles of the inputs, and then those of the files that they may be linked with.
  std::vector<const CheckOptions *> Compiles;
  std::vector<size_t> Owners;
  std::set<std::pair<std::string, std::vector<std::string>>> Listed;
  std::set<const frontend::Program *> Programs;
  for (auto [Index, In] : enumerate(Inputs))
    for (Job &Work : In.Jobs) {
      append_range(Compiles, Work.options());
      Owners.resize(Compiles.size(), Index);
      if (const frontend::CompileOptions &Compile = Work.Check.Compile; Compile.IsRelocatable) {
        Listed.emplace(Compile.File, Compile.PreprocessorFlags);
        Programs.insert(Compile.Siblings.get());
      }
    }
  std::deque<CheckOptions> Siblings;
  for (const frontend::Program *Program : Programs)
    for (const frontend::CompileOptions &Other : Program->Files)
      if (Other.IsRelocatable && Listed.emplace(Other.File, Other.PreprocessorFlags).second)
        Compiles.push_back(&Siblings.emplace_back(CheckOptions{Other, Other.ArchList}));

  std::vector<bool> Affected(Inputs.size());
  bool LinkedCodeChanged = false;
  std::vector<std::optional<frontend::Reach>> Reaches = reachOf(Compiles, Jobs);
  for (auto [Index, Read] : enumerate(Reaches)) {
    if (!Tree->affects(Read))
      continue;
    LinkedCodeChanged |= Compiles[Index]->Compile.IsRelocatable;
    if (Index < Owners.size())
      Affected[Owners[Index]] = true;
    std::erase_if(Tree->Unexplained,
                  [&](const std::string &Path) { return Read && Read->Files.contains(Path); });
  }
  if (!Tree->Unexplained.empty())
    return Error::success();

  auto IsLinked = [](const Job &Work) { return Work.Check.Compile.IsRelocatable; };
  const bool SourceChanged =
      any_of(Tree->Changed, [](const std::string &Path) { return !isAmong(Documents, Path); });
  // The run may stop in this loop, and then reports on all inputs.
  for (auto [Index, In] : enumerate(Inputs)) {
    checkpoint();
    Affected[Index] =
        Affected[Index] || In.Jobs.empty() || (LinkedCodeChanged && any_of(In.Jobs, IsLinked)) ||
        (SourceChanged &&
         any_of(In.Jobs, [&](const Job &Work) { return hasChangedCallers(Work, *Tree); }));
  }
  std::vector<Input> All = std::exchange(Inputs, {});
  for (auto [Index, In] : enumerate(All))
    if (Affected[Index])
      Inputs.push_back(std::move(In));
  for (Input &In : Inputs)
    In.IsOneOfChanged = Inputs.size() < All.size();
  return Error::success();
}

} // namespace gpurace
