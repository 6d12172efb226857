// Turns the calls of frontend/clang/headers/primitives.h into the vocabulary.
#pragma once

#include "llvm/IR/Function.h"

namespace gpurace::frontend {

/// Those whose spaces, order, scope and operation have become constants. True if there were any.
bool resolvePrimitives(llvm::Function &F);

/// The rest, once the whole kernel is in sight.
void finishPrimitives(llvm::Function &Kernel);

} // namespace gpurace::frontend
