// Precompiled headers on disk. An entry is one file, written atomically, that holds its own
// checksum and the state of the files that it was built from; one that is damaged or out of date
// is simply not found. A cache that cannot be written only costs time.
#pragma once

#include "frontend/clang/SourceFiles.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/MemoryBuffer.h"

namespace gpurace::frontend {

class PrecompiledHeader {
public:
  /// An empty image records that the header cannot be precompiled.
  PrecompiledHeader(llvm::StringRef Image, const FileStates &Inputs);

  llvm::StringRef image() const;
  FileStates inputs() const;
  /// Tells this build of the header from any other.
  uint64_t checksum() const;

private:
  friend class HeaderCache;
  explicit PrecompiledHeader(std::unique_ptr<llvm::MemoryBuffer> Entry) : Entry(std::move(Entry)) {}

  std::unique_ptr<llvm::MemoryBuffer> Entry;
};

class HeaderCache {
public:
  /// An empty `Folder` means the user's cache folder.
  explicit HeaderCache(llvm::StringRef Folder);

  std::optional<PrecompiledHeader> find(llvm::ArrayRef<std::string> Key, SourceFiles &Files) const;
  bool isWritable() const;
  void store(llvm::ArrayRef<std::string> Key, const PrecompiledHeader &Header) const;

private:
  std::string pathOf(llvm::ArrayRef<std::string> Key) const;

  std::string Folder;
};

} // namespace gpurace::frontend
