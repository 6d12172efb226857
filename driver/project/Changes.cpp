#include "driver/project/Changes.h"

#include "driver/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/GlobPattern.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <set>

using namespace llvm;

namespace gpurace::driver {
namespace {

/// A change to one of these can change the flags of any file, or a header that the build writes.
constexpr StringRef BuildFiles[] = {".gpurace.toml", "CMakeLists.txt", "CMakePresets.json",
                                    "*.cmake",       "*.in",           "*[Mm]akefile",
                                    "*.mk",          "meson.build",    "setup.py",
                                    "BUILD*",        "*.bzl",          "compile_commands.json"};

bool isBuildFile(StringRef Path) {
  return any_of(BuildFiles, [&](StringRef Glob) {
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
  if (sys::ExecuteAndWait(*Program, Arguments, std::nullopt, {"", Output.str(), std::nullopt}))
    return failure("--changed-since: 'git {0}' failed", join(Words, " "));
  return readFile(Output.str().str());
}

/// Real paths.
Expected<std::set<std::string>> changedFiles(StringRef Revision) {
  Expected<std::string> Top = git(".", {"rev-parse", "--show-toplevel"});
  if (!Top)
    return Top.takeError();
  StringRef Root = StringRef(*Top).rtrim('\n');
  std::set<std::string> Changed;
  for (const std::vector<StringRef> &Words : std::initializer_list<std::vector<StringRef>>{
           {"diff", "--name-only", "--no-renames", "-z", "--end-of-options", Revision, "--"},
           {"ls-files", "--others", "--exclude-standard", "-z"}}) {
    Expected<std::string> Names = git(Root, Words);
    if (!Names)
      return Names.takeError();
    for (StringRef Name : split(*Names, '\0'))
      if (std::string Path = realPath(Name, Root);
          !Name.empty() && !(Words[0] != "diff" && isBuildFile(Path) && isGenerated(Path, Root)))
        Changed.insert(Path);
  }
  return Changed;
}

} // namespace

Error keepChanged(std::vector<Input> &Inputs, const std::string &Revision) {
  Expected<std::set<std::string>> Changed = changedFiles(Revision);
  if (!Changed)
    return Changed.takeError();
  if (any_of(*Changed, isBuildFile))
    return Error::success();

  // Git names only the folder of a submodule.
  auto HasChanged = [&](const auto &File) {
    std::string Real = realPath(File.first);
    for (StringRef Path = Real; !Path.empty(); Path = sys::path::parent_path(Path))
      if (Changed->contains(Path.str()))
        return true;
    return false;
  };
  IncludeScanner Scanner;
  auto IsAffected = [&](const frontend::CompileOptions &Compile) {
    Reach Read = Scanner.scan(Compile);
    return (Read.Incomplete && !Changed->empty()) || any_of(Read.Files, HasChanged);
  };
  erase_if(Inputs, [&](Input &In) {
    bool Affected = In.Jobs.empty();
    for (Job &Work : In.Jobs)
      forEachCompile(Work, [&](frontend::CompileOptions Compile) {
        Affected |= IsAffected(Compile);
        for (const std::string &Sibling : Compile.Siblings) {
          Compile.File = Sibling;
          Affected = Affected || IsAffected(Compile);
        }
      });
    return !Affected;
  });
  return Error::success();
}

} // namespace gpurace::driver
