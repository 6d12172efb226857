// Small random kernels, about half of them race-free.
#pragma once

#include "fuzz/Program.h"

namespace gpurace::fuzz {

/// `Modern` adds warp syncs, shuffles, named barriers, scopes, fences and asynchronous copies to
/// the rows of phases. The shapes are the same either way.
Program generate(uint64_t Seed, bool Modern);

} // namespace gpurace::fuzz
