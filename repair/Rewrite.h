// Changes a source file in place, so that its links, owner and attributes stay as they are.
#pragma once

#include "llvm/Support/Error.h"

namespace gpurace {

/// The file holds `Old`. After a failure it still does, or else the error names a copy of it.
llvm::Error rewriteFile(const std::string &Path, llvm::StringRef Old, llvm::StringRef New);

} // namespace gpurace
