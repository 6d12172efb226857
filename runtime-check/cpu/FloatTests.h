// Finds the special floating-point values that a kernel looks for in its data.
#pragma once

#include "ir/Witness.h"

#include "llvm/ADT/SmallVector.h"

namespace llvm {
class Function;
} // namespace llvm

namespace gpurace::runtime {

/// `NotANumber` and `Infinity`, where the kernel tests for them, and so invites such data.
llvm::SmallVector<ir::Fill, 2> specialFills(const llvm::Function &Kernel);

} // namespace gpurace::runtime
