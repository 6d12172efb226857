// Integer expressions over the names of a sweep, as in `--where` and `--blockDim='BM * BN / 4'`.
#pragma once

#include "llvm/Support/Error.h"

#include <map>

namespace gpurace {

/// With C's operators and their precedence, in 64 bits. Each value is a formula with no names.
llvm::Expected<int64_t> evaluate(const std::string &Formula,
                                 const std::map<std::string, std::string> &Values);

} // namespace gpurace
