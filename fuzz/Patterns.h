// Idioms that people write, each with the ways in which they get it wrong.
#pragma once

#include "fuzz/Choices.h"

namespace gpurace::fuzz {

/// For a whole block of `Threads`, a power of two, which has just synced and syncs after it.
Node classicPattern(Choices &Choose, int Threads);
/// The same with flags, locks, copies or named barriers, for 64 threads or more. Each uses
/// `counters` and `data` as its own, so a kernel has at most one, outside any loop.
Node modernPattern(Choices &Choose, int Threads);

} // namespace gpurace::fuzz
