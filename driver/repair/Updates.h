// The repair that makes an update atomic.
#pragma once

#include "driver/repair/Assertions.h"

namespace gpurace::driver {

/// For a statement such as `x += y;`, `++x;` or `x--;`.
std::optional<Candidate> atomicUpdate(const Statement &S, Editor &Source);

} // namespace gpurace::driver
