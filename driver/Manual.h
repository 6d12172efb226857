// The table of flags as `--help`, shell completions and a manual page.
#pragma once

#include "driver/Options.h"

namespace gpurace::driver {

void printManual(Manual Kind, llvm::raw_ostream &Out);

} // namespace gpurace::driver
