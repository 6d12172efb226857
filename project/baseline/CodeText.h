// Source text in units that a formatter leaves alone: statements and definitions, as tokens.
#pragma once

#include "frontend/clang/tokens/Tokens.h"
#include "report/Sources.h"

namespace gpurace {

/// With spacing made anew from the tokens.
std::string spelling(llvm::ArrayRef<frontend::TextToken> Tokens);

/// The head of an `if` or a loop is a statement of its own, so braces and line breaks around a body
/// change nothing. The text must stay as it is while this lives.
class SourceStatements {
public:
  explicit SourceStatements(report::Sources &Text) : Text(Text) {}

  /// Counts from the start of the file.
  unsigned indexAt(const ir::Location &Where);
  std::string textAt(const ir::Location &Where);
  /// The heads of the branches and loops around it in its function, outermost first.
  std::vector<std::string> conditionsAround(const ir::Location &Where);

private:
  struct Split {
    std::vector<frontend::TextToken> Tokens;
    /// The first token of each statement, and then the end.
    std::vector<size_t> Starts;
  };
  const Split &split(const std::string &File);
  size_t tokenAt(const ir::Location &Where);

  report::Sources &Text;
  std::map<std::string, Split> Files;
};

/// A hash of the definitions around `Roots`, and of all in `Files` that they name, directly or not.
/// It goes by words alone, for code that could not be compiled.
std::string definitionsHash(llvm::ArrayRef<ir::Location> Roots, llvm::ArrayRef<std::string> Files,
                            report::Sources &Text);

} // namespace gpurace
