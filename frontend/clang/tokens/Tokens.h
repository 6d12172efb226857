// Source text as tokens, with no macro expanded. No Clang header is needed to use this.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <vector>

namespace gpurace::frontend {

struct TextToken {
  enum class Kind { Word, Comment, Other };
  Kind Is = Kind::Other;
  /// Points into the text that was read.
  llvm::StringRef Text;
  bool StartsLine = false;
  bool InDirective = false;
};

/// A zero byte must follow `Text`.
std::vector<TextToken> tokenise(llvm::StringRef Text);

/// Without comments and preprocessor directives.
std::vector<TextToken> codeTokens(llvm::StringRef Text);

} // namespace gpurace::frontend
