// The statements of a function, from its tokens alone. Clang's tree would lack those that the
// preprocessor skips, and is gone when a result comes from a worker or the cache. Each edit that is
// proposed from these is compiled and checked, so a misreading costs a repair and no more.
#pragma once

#include "frontend/clang/tokens/Tokens.h"

#include "llvm/ADT/ArrayRef.h"

#include <map>

namespace gpurace {

using frontend::TextToken;
using Tokens = llvm::ArrayRef<TextToken>;

struct Statement {
  /// A `switch` is an `If`.
  enum class Kind { Simple, Block, If, Loop };
  Kind Is = Kind::Simple;
  /// Never empty.
  Tokens All;
  /// What stands in the parentheses of an `If`.
  Tokens Condition;
  /// For a function's body: its parameters, and whether it is a lambda with no `__host__` or
  /// `__device__`.
  Tokens Parameters;
  bool IsPlainLambda = false;
  /// The statements of a block, the body of a loop, or the arms of an `If`.
  std::vector<Statement> Parts;

  /// A call whose value is not used, such as `__syncthreads();` or `tile.sync();`.
  bool isSync() const;
  /// Some word of it contains `Part`.
  bool mentions(llvm::StringRef Part) const;
};

/// From a function's body down to one statement.
using StatementPath = std::vector<const Statement *>;

/// The text from the first token to the last.
llvm::StringRef textOf(Tokens Range);

bool isWord(const TextToken &Token);

/// An assignment of any kind, `++` or `--`.
bool isStore(llvm::StringRef Operator);

/// 1 for an opening bracket, and -1 for a closing one.
int nesting(const TextToken &Token);

/// A directive other than `#pragma` stands among them, so another build may see other code there.
bool holdsDirective(Tokens Range);

/// The statements of one file, read a function at a time.
class Statements {
public:
  /// A zero byte must follow `Text`.
  explicit Statements(llvm::StringRef Text) : Code(frontend::codeTokens(Text)) {}

  /// To the innermost statement that holds the byte. Empty outside functions.
  StatementPath pathTo(const char *Byte);

private:
  std::vector<TextToken> Code;
  /// By the index of the opening brace.
  std::map<size_t, Statement> Bodies;
};

} // namespace gpurace
