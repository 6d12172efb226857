// One kernel of Clang's module to the form that frontend/device/vocabulary/Vocabulary.h describes.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace llvm {
class Module;
} // namespace llvm

namespace gpurace::frontend {

struct NormaliseOptions {
  /// `--gpuverify`: a bodiless function with no pointer parameter has no effect.
  bool BodilessIsPure = false;
  /// Local variables keep their names, and the accesses that leave them.
  bool ChecksBounds = false;
};

/// A new module in the same context, whose only defined function is the kernel `Symbol`. No access
/// to shared or global memory and no sync is added, removed or merged. An error names the limit
/// that the kernel passed.
llvm::Expected<std::unique_ptr<llvm::Module>>
normalise(const llvm::Module &Source, llvm::StringRef Symbol, const NormaliseOptions &Options);

} // namespace gpurace::frontend
