#pragma once

#include "support/Budget.h"

#include "llvm/Support/FormatVariadic.h"

namespace gpurace {

/// As in "the limit of 100,000 accesses in a kernel".
inline std::string describe(const Budget &Limit) {
  return llvm::formatv("the limit of {0:N} {1}", Limit.Value, Limit.Of);
}

} // namespace gpurace
