// Source lines, names and paths can hold characters that command a terminal, or that reorder the
// text around them. All that is printed goes through one of these.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace llvm::json {
class Value;
} // namespace llvm::json

namespace gpurace::report {

/// Valid UTF-8, with each character that does not print spelt as `<U+202E>`. Tabs stay.
std::string escapeControls(llvm::StringRef Text);

/// The same, but line feeds stay too.
std::string escapeControlsInLines(llvm::StringRef Text);

/// Indented, and with JSON's own escapes for those characters, so a parser gets them back.
std::string printJson(const llvm::json::Value &Whole);

/// For text that is JSON already.
std::string escapeControlsInJson(llvm::StringRef Text);

} // namespace gpurace::report
