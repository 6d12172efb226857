// The first two lines of a test file, as GPUVerify wrote them: a verdict, and default flags.
#pragma once

#include "report/Report.h"

#include "llvm/Support/Error.h"

namespace gpurace {

struct Header {
  /// Line 1 says `pass`, and not `xfail`.
  bool Passes = true;
  /// What follows `xfail:`, in upper case.
  std::string Kind;
  std::vector<std::string> Flags;
};

/// Nothing when line 1 is no verdict.
std::optional<Header> parseHeader(llvm::StringRef Text);

/// Empty when `Result` is what line 1 expects, and otherwise a sentence on how it differs. An error
/// when line 1 names no kind that is known.
llvm::Expected<std::string> mismatch(const Header &Expects, const report::File &Result);

} // namespace gpurace
