// The files as the compiler sees them: the disk, under the caller's overlay and the embedded
// headers, with nvcc's dialect respelt.
#pragma once

#include "frontend/compile/Compile.h"

#include "llvm/Support/VirtualFileSystem.h"

namespace gpurace::frontend {

/// For each path, a text that changes when the file does.
using FileStates = std::map<std::string, std::string>;

class SourceFiles : public llvm::vfs::ProxyFileSystem {
public:
  SourceFiles(const CompileOptions &Options, std::vector<std::string> SystemFolders);

  /// `Text` must outlive its use.
  void add(const llvm::Twine &Path, llvm::StringRef Text);
  /// For each path and offset, how many characters give way to which text.
  using Edits = std::map<std::string, std::map<size_t, std::pair<size_t, std::string>>>;
  /// Changes the user's files as they read now, for all later reads.
  void edit(Edits Round) { Rounds.push_back(std::move(Round)); }
  /// The text of a main file, or why it is no source code.
  llvm::Expected<std::string> readSource(const std::string &Path);

  /// Whether the host's compiler may read a file otherwise than the device's.
  bool dependsOnSide(const std::string &Path);
  /// The user's files read as they do to the host's compiler.
  bool ForHost = false;

  std::string stateOf(const std::string &Path);
  /// Every file that was read, and every user's file that was looked for in vain, since the last
  /// call.
  FileStates takeInputs() { return std::exchange(Inputs, {}); }

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine &Path) override;
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine &Path) override;

private:
  bool isSystem(llvm::StringRef Path) const;

  llvm::IntrusiveRefCntPtr<llvm::vfs::InMemoryFileSystem> Memory;
  std::vector<std::string> SystemFolders;
  std::vector<Edits> Rounds;
  FileStates Inputs;
};

} // namespace gpurace::frontend
