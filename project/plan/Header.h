// The first two lines of a test file, as GPUVerify wrote them: a verdict, and default flags.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <vector>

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

} // namespace gpurace
