// What a check tells the reader of `ignore` comments about the two sites of a divergence.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace gpurace {

/// The note at a second site that is no alternative to the first. A comment there does not count.
constexpr llvm::StringRef SeparateBarrierNote =
    "a thread can reach this barrier too, so it does not stand in for the other";

} // namespace gpurace
