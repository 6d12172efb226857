// A file is parsed as the device's compiler sees it. The host's compiler does not define
// `__CUDA_ARCH__`, so it may see other sizes or other launches.
#pragma once

#include "frontend/clang/UserCode.h"

namespace clang {
class FileID;
} // namespace clang

namespace gpurace::frontend {

/// Whether text outside the device's own functions may depend on that macro.
bool hostSeesOtherCode(const UserCode &Code, llvm::ArrayRef<clang::FileID> Files);

} // namespace gpurace::frontend
