// Repairs are proposed from tokens, which do not tell types, or where a function runs. So a repair
// brings assertions: code that compiles only where the repair keeps the program's meaning. They go
// into the copy that is checked, where they hold for each instantiation, and never to the user.
#pragma once

#include "repair/Editor.h"

namespace gpurace {

struct Candidate {
  report::Repair Fix;
  /// Insertions that add no line.
  std::vector<report::Edit> Assertions;
  /// It may break a caller: one could hang at a barrier, or pass a local variable to an atomic.
  bool DependsOnCallers = false;
  /// Where not empty, the checked copy gets these edits instead of the repair's own.
  std::vector<report::Edit> Guarded;

  /// The edits that make the copy.
  std::vector<report::Edit> withAssertions() const;
};

/// Asserts that the function never runs on the host, which has no barriers, fences or atomics.
report::Edit assertDeviceOnly(const Statement &Inside, Editor &Source);

/// Compiles `Code` just before the statement, and never runs it.
report::Edit compileBefore(const Statement &S, const llvm::Twine &Code, Editor &Source);

/// The same, for a place between statements.
report::Edit compileAt(Gap At, const llvm::Twine &Code, Editor &Source);

/// The value of `Address`. Where that may be private to the thread, the proof gets an obstacle.
std::string unlessPrivate(const llvm::Twine &Address);

std::string staticAssert(const llvm::Twine &Condition);

/// The type of an expression, without `const`, `volatile` and references.
std::string typeOf(Tokens Expression);

} // namespace gpurace
