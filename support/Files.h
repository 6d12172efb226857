// Paths, reading and writing, with errors as sentences for the user.
#pragma once

#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

namespace llvm::json {
class Value;
} // namespace llvm::json

namespace gpurace {

constexpr llvm::StringRef ByteOrderMark = "\xEF\xBB\xBF";

template <typename... Values> llvm::Error failure(const char *Format, Values &&...Arguments) {
  return llvm::createStringError(llvm::formatv(Format, std::forward<Values>(Arguments)...).str());
}

/// A relative `Path` starts at `Directory`, or else at the current folder.
std::string absolutePath(llvm::StringRef Path, llvm::StringRef Directory = "");

/// The one spelling of a file, without links.
std::string realPath(llvm::StringRef Path, llvm::StringRef Directory = "");

/// `realPath`, asking the file system once for each spelling. An empty path stays empty.
class RealPaths {
public:
  const std::string &operator()(const std::string &Path);

private:
  std::map<std::string, std::string> Known = {{"", ""}};
};

/// Relative to the current folder if the file is below it, and otherwise absolute.
std::string displayPath(llvm::StringRef Absolute);

bool isFile(const std::string &Path);

/// The first of `Names` that exists in the folder of the absolute path `File`, or else above it.
std::optional<std::string> findAbove(llvm::StringRef File, llvm::ArrayRef<llvm::StringRef> Names);

/// `-` is standard input.
llvm::Expected<std::string> readFile(const std::string &Path);

llvm::Expected<llvm::json::Value> readJson(const std::string &Path);

/// A device, a pipe, or a name for one of this process's descriptors, such as `/dev/stdout`.
bool isStream(const std::string &Path);

/// This user may not write it, or its mode has no write bit. The latter holds for root too.
bool isReadOnly(const std::string &Path);

/// Replaces the file in one step, so that a failure leaves the old one whole. It keeps the file's
/// mode and owner, and writes through a symbolic link. A stream is written in place.
llvm::Error writeFile(const std::string &Path, llvm::StringRef Text);

/// Splits as a shell does.
std::vector<std::string> splitWords(llvm::StringRef Text);

} // namespace gpurace
