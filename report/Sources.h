// The text of the user's files, read once, and the expression that a location points into.
#pragma once

#include "ir/Source.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <map>

namespace gpurace::report {

/// Bytes of one line, counted from 0.
struct Span {
  unsigned Begin = 0;
  unsigned End = 0;
};

class Sources {
public:
  /// Lets `Text` stand in for the file on disk.
  void set(const std::string &File, std::string Text);
  /// Empty when the file cannot be read.
  llvm::StringRef text(const std::string &File) { return entry(File).Text; }
  /// Without their line ends. Each points into `text`.
  llvm::ArrayRef<llvm::StringRef> lines(const std::string &File) { return entry(File).Lines; }
  llvm::StringRef line(const ir::Location &Where);
  /// The place of a byte of `text(File)`.
  ir::Location locate(const std::string &File, const char *At);
  /// The other way: where in `text` the place is.
  size_t offset(const ir::Location &Where);
  /// The place `Bytes` further on.
  ir::Location after(const ir::Location &Where, unsigned Bytes) {
    return locate(Where.File, text(Where.File).begin() + offset(Where) + Bytes);
  }
  /// The access or call at `Where`. The compiler places a store at its operator, and this is then
  /// the operand that is written.
  Span expression(const ir::Location &Where);
  /// `Where`, moved to the start of its expression.
  ir::Location start(const ir::Location &Where);

private:
  struct Entry {
    std::string Text;
    std::vector<llvm::StringRef> Lines;
  };
  const Entry &entry(const std::string &File);

  std::map<std::string, Entry> Entries;
};

bool isIdentifierByte(char C);

/// The blanks that `Line` starts with.
llvm::StringRef indentation(llvm::StringRef Line);

/// Valid UTF-8 with no byte order mark, and no control character but the tab.
std::string printable(llvm::StringRef Text);

/// The UTF-16 code units, which editors and SARIF count, in the first `Bytes` of `Line`.
unsigned utf16Length(llvm::StringRef Line, unsigned Bytes);

} // namespace gpurace::report
