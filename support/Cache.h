// The cache on disk, for precompiled headers and for results. An entry is one file, written
// atomically, that holds its own checksum and the state of the files that it was made from. One
// that is corrupt or out of date is not found, and a cache that cannot be written only costs time.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/MemoryBuffer.h"

#include <map>

namespace gpurace {

/// For each absolute path, a text that changes when the file does, or appears.
using FileStates = std::map<std::string, std::string>;

class CacheEntry {
public:
  CacheEntry(llvm::StringRef Contents, const FileStates &Inputs);

  llvm::StringRef contents() const;
  FileStates inputs() const;
  llvm::StringRef checksum() const;

private:
  friend class Cache;
  explicit CacheEntry(std::unique_ptr<llvm::MemoryBuffer> Bytes) : Bytes(std::move(Bytes)) {}

  std::unique_ptr<llvm::MemoryBuffer> Bytes;
};

class Cache {
public:
  /// The folder `Name` in `Root`, or in the user's cache folder where that is empty.
  Cache(llvm::StringRef Root, llvm::StringRef Name, llvm::CachePruningPolicy Pruning);

  using StateTest = llvm::function_ref<bool(const std::string &Path, const std::string &State)>;
  std::optional<CacheEntry> find(llvm::ArrayRef<std::string> Key, StateTest IsCurrent) const;
  void store(llvm::ArrayRef<std::string> Key, const CacheEntry &Entry) const;
  bool isWritable() const;

private:
  std::string pathOf(llvm::ArrayRef<std::string> Key) const;

  std::string Folder;
  llvm::CachePruningPolicy Pruning;
};

} // namespace gpurace
