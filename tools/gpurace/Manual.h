// The table of flags as `--help`, shell completions and a manual page.
#pragma once

#include "project/plan/Options.h"

namespace gpurace {

void printManual(Manual Kind, llvm::raw_ostream &Out);

} // namespace gpurace
