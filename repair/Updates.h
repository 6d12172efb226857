// The repair that makes an update atomic.
#pragma once

#include "repair/Assertions.h"

namespace gpurace {

/// For a statement such as `x += y;`, `++x;` or `x--;`.
std::optional<Candidate> atomicUpdate(const Statement &S, Editor &Source);

} // namespace gpurace
