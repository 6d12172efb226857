// Edits to one file that keep its line ends and its indentation.
#pragma once

#include "frontend/clang/tokens/Statements.h"
#include "report/Report.h"
#include "report/Sources.h"

namespace gpurace {

/// The place in a block before its statement number `Index`, or at its end.
struct Gap {
  const Statement *Block = nullptr;
  size_t Index = 0;
  const Statement &next() const { return Block->Parts[Index]; }
  llvm::StringRef tokenBefore() const {
    return Index == 0 ? Block->All.front().Text : Block->Parts[Index - 1].All.back().Text;
  }
  bool operator==(const Gap &) const = default;
};

/// Nothing when the statement `Path[Depth]` does not stand directly in a block.
std::optional<Gap> gapBefore(const StatementPath &Path, size_t Depth);

struct EditedText {
  std::string Text;
  /// By a line's number, the number that it had before the edit. 0 for a new line.
  std::vector<unsigned> OldLines;
};

class Editor {
public:
  Editor(std::string File, report::Sources &Text)
      : File(std::move(File)), Text(Text), Code(Text.text(this->File)) {}

  const std::string &file() const { return File; }
  /// Empty for a place in another file.
  StatementPath pathTo(const ir::Location &Where);
  /// The body of the function or lambda that holds `S`, or that `S` is.
  const Statement *bodyOf(const Statement &S);
  /// The same, but a lambda with no `__host__` or `__device__` counts as the function around it.
  const Statement *functionOf(const Statement &S);
  /// The first sync statement that starts on the line, or null.
  const Statement *syncOn(unsigned Line);
  ir::Location start(const Statement &S) { return Text.locate(File, S.All.front().Text.begin()); }
  /// Where the code that `insert` adds will start.
  ir::Location start(Gap At);

  /// On a line of its own, unless the code before and after the gap is on one line.
  report::Edit insert(Gap At, llvm::StringRef Added);
  report::Edit insertLineAbove(unsigned Line, llvm::StringRef Added);
  report::Edit replace(llvm::StringRef Old, std::string New);
  /// With the line that it stands alone on.
  report::Edit remove(const Statement &S);
  /// A line end, and the indentation of `S`.
  std::string newLineAt(const Statement &S);

  /// The edits must not overlap.
  EditedText apply(std::vector<report::Edit> Edits);

private:
  llvm::StringRef lineEnd();
  llvm::StringRef indentationOf(const Statement &S);
  /// The last token before the gap, and whether only a comment follows it on its line.
  std::pair<ir::Location, bool> endBefore(Gap At);
  std::string indentationAt(Gap At);

  std::string File;
  report::Sources &Text;
  Statements Code;
};

} // namespace gpurace
