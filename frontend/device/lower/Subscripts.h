// The assumption that an inner subscript which is not followed stays inside its dimension, as `j`
// does in `s[i][j]`. An end of the dimension is assumed only where the code puts no bound of its
// own on that side: after `if (j <= 8)`, `j & 15` or `min(j, 8)`, the upper end has to be proved.
#pragma once

#include "frontend/device/lower/Guards.h"

namespace gpurace::frontend {

/// Sets `InBounds` and `SizesFit` of an access through `Pointer`.
void assumeInnerSubscripts(ir::Access &To, const llvm::Value *Pointer, const Frame &F,
                           const KernelInfo &Info, ValueCache &Values, GuardBuilder &Guards,
                           ir::Kernel &Out);

} // namespace gpurace::frontend
