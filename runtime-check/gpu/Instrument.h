// Rewrites a normalised kernel into one that a GPU can run safely, and that logs what it does.
#pragma once

#include "runtime-check/gpu/Capture.h"

namespace gpurace::runtime {

/// Replaces the vocabulary with calls of Probes.cu, which the module must hold, and lays the
/// variables out as `Captured` says. Gives the bundle its symbols and places.
llvm::Error instrument(llvm::Function &Kernel, Capture &Captured, const ir::Witness &Inputs);

} // namespace gpurace::runtime
