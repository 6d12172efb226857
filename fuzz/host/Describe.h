// Launches as text, for the report of a fault.
#pragma once

#include "fuzz/host/Recorded.h"

namespace gpurace::fuzz::host {

/// `arg1` is the second parameter, and `arg1@8` the pointer at byte 8 of its struct or buffer.
std::string describe(const ir::Launch &Found);
/// Allocations are numbered, as in `#3+16`. Of their words it shows where a new value starts.
std::string describe(const Recorded &Run);

} // namespace gpurace::fuzz::host
