// The host code of a project. Only the files that can matter to a file's launches are read: those
// that call what may launch, and those that such code calls.
#pragma once

#include "frontend/clang/Preprocess.h"
#include "frontend/clang/host/HostUnit.h"

#include "llvm/ADT/StringSet.h"

#include <deque>

namespace gpurace::frontend {

/// What host code shows of one file's kernels. Places are as the user's files have them.
struct HostView {
  /// Missing where host code has launches that could not be read.
  std::optional<host::ProgramLaunches> Launches = host::ProgramLaunches();
  /// The mangled names of the kernels that it only declares, and that no live code launches.
  std::set<std::string> Idle;
  /// The file's real path.
  std::string File;
  std::vector<ir::Diagnostic> Diagnostics;
  std::vector<std::string> Dependencies;
  /// Empty unless other files may have a part in it.
  std::string Digest;
};

/// `MayLaunch` says whether the file's own host code may, and `HasKernels` whether that of another
/// could start one of its kernels.
HostView hostViewOf(const CompileOptions &Options, bool MayLaunch, bool HasKernels,
                    FileStates &Inputs);

/// Remembers what it has read, so a process that forks its workers reads each file once.
class HostProgram {
public:
  /// With `OnlyCached`, no other file is compiled, and one that is not cached may call anything.
  HostProgram(const Program &Of, unsigned Jobs, bool OnlyCached);
  std::shared_ptr<HostProgram> withFiles(const Program &Of) const {
    return std::make_shared<HostProgram>(Of, Jobs, OnlyCached);
  }

  bool contains(const CompileOptions &File) const;
  /// Reads all that these files need, side by side.
  void prepare(llvm::ArrayRef<const CompileOptions *> Wanted);
  /// Changes when another file changes the launches of this one's kernels.
  std::string digest(const CompileOptions &Of);
  /// The real paths of the sources whose host code bears on a file's launches, and the names by
  /// which other files could call it.
  std::pair<std::set<std::string>, std::set<std::string>> linksOf(const CompileOptions &Of);

  /// Files that call each other.
  struct Group {
    std::vector<const CompiledHost *> Units;
    host::Linkage Symbols;
    host::ReadOptions How{.IsProject = true};
    std::vector<ir::Diagnostic> Diagnostics;
    /// The files that were read to see whether they belong.
    std::set<size_t> Consulted;
    std::optional<std::optional<host::ProgramLaunches>> Launches;
  };
  /// `Own` takes the place of the project's unit for its file.
  Group &groupOf(const CompileOptions &Of, const CompiledHost &Own);

private:
  /// The words in a file and in the user's headers that it reads, and the functions that it
  /// defines.
  struct Words {
    std::vector<const llvm::StringSet<> *> Read;
    llvm::StringSet<> Defined;
    /// For a file in another language: its text, in lower case.
    std::string Foreign;
    bool IsUnknown = false;
  };

  void compile(llvm::ArrayRef<size_t> Wanted);
  void scan();
  bool grow(Group &Found, std::set<size_t> &Tried, const std::string &OwnFile, bool WithCallees);

  std::vector<CompileOptions> Files;
  std::set<std::string> Paths;
  unsigned Jobs;
  bool OnlyCached, IsScanned = false;
  std::vector<std::optional<CompiledHost>> Units;
  std::vector<Words> Texts;
  std::map<std::string, llvm::StringSet<>> WordsByPath;
  std::deque<Group> Groups;
  std::deque<CompiledHost> Others;
  /// By the checksum of each unit that may launch.
  std::map<std::string, Group *> Known;
};

} // namespace gpurace::frontend
