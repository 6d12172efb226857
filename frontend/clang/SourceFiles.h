// The files as the compiler sees them: the disk, under the caller's overlay and the embedded
// headers, with nvcc's dialect respelt.
#pragma once

#include "frontend/clang/Compile.h"

#include "llvm/Support/VirtualFileSystem.h"

namespace gpurace::frontend {

class SourceFiles : public llvm::vfs::ProxyFileSystem {
public:
  SourceFiles(const CompileOptions &Options, std::vector<std::string> SystemFolders);

  /// `Text` must outlive its use.
  void add(const llvm::Twine &Path, llvm::StringRef Text);
  /// By path and offset: how many characters to replace, and by what.
  using Edits = std::map<std::string, std::map<size_t, std::pair<size_t, std::string>>>;
  /// Changes the user's files as they read now, for all later reads.
  void edit(Edits Round) { Rounds.push_back(std::move(Round)); }
  /// The edits so far, in order.
  std::vector<Edits> Rounds;
  /// The text of a main file, or why it is no source code.
  llvm::Expected<std::string> readSource(const std::string &Path);

  /// As the user wrote it. Empty where there is no such file.
  std::string writtenText(const std::string &Path);
  /// Whether the text of one of the user's files among `Read` passes `Test`.
  bool anyUserFile(const FileStates &Read, llvm::function_ref<bool(llvm::StringRef)> Test);
  /// The user's files read without their device code (host/DeviceText.h), and so do their states.
  bool HidesDeviceCode = false;
  /// The states of these files as they read here.
  FileStates statesOf(const FileStates &Read);

  /// The entry, if the files that it was made from are still as they were.
  std::optional<CacheEntry> findIn(const Cache &Store, llvm::ArrayRef<std::string> Key);
  /// Every file that was read or found, and every path that was tried in vain, since the last call.
  FileStates takeInputs();
  bool isSystem(llvm::StringRef Path) const;

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine &Path) override;
  bool exists(const llvm::Twine &Path) override { return static_cast<bool>(status(Path)); }
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine &Path) override;

private:
  std::string stateOf(const std::string &Path);
  void record(const std::string &Path);
  /// As the user wrote it, from the overlay or the disk.
  std::optional<std::string> textOf(const std::string &Path, const llvm::vfs::Status &Status);

  llvm::IntrusiveRefCntPtr<llvm::vfs::InMemoryFileSystem> Memory;
  /// The overlay's texts for files on disk, which they replace by whatever path they are reached.
  std::map<llvm::sys::fs::UniqueID, llvm::StringRef> Replaced;
  /// Clang opens a file several times.
  std::map<std::string, std::string> Respelt;
  Compiler Poses;
  Language Written;

  std::vector<std::string> SystemFolders;
  FileStates Inputs;
};

} // namespace gpurace::frontend
