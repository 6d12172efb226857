// Paths, reading and writing, with errors as sentences for the user.
#pragma once

#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

namespace gpurace::driver {

template <typename... Values> llvm::Error failure(const char *Format, Values &&...Arguments) {
  return llvm::createStringError(llvm::formatv(Format, std::forward<Values>(Arguments)...).str());
}

/// `Path` taken from `Directory`, or else from the current folder.
std::string absolutePath(llvm::StringRef Path, llvm::StringRef Directory = "");

/// The one spelling of a file, without links.
std::string realPath(llvm::StringRef Path, llvm::StringRef Directory = "");

/// From the current folder where the file is below it.
std::string displayPath(llvm::StringRef Absolute);

bool isFile(const std::string &Path);

/// `-` is standard input.
llvm::Expected<std::string> readFile(const std::string &Path);

/// Replaces the file in one step, so that a failure leaves the old one whole. It keeps the file's
/// mode, and writes through a link.
llvm::Error writeFile(const std::string &Path, llvm::StringRef Text);

std::string hashText(llvm::StringRef Text);

} // namespace gpurace::driver
