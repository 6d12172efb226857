// Rounding, which `convert_float_rtz` and `vstore_half_rtz` have in common.
#pragma once

#include "frontend/clang/opencl/BodyBuilder.h"

namespace gpurace::frontend::opencl {

struct Rounding {
  llvm::StringRef Suffix;
  /// How the name of a libdevice function ends.
  llvm::StringRef InLibdevice;
  /// Rounds a real to a whole number.
  llvm::Intrinsic::ID ToWhole;
};

/// Takes a suffix such as `_rtz` off the name. Null if there is none.
const Rounding *consumeRounding(llvm::StringRef &Name);

/// Converts a lane of the first argument. Without a `Mode`, it rounds to the nearest.
llvm::Value *convertToReal(BodyBuilder &B, llvm::Value *Lane, llvm::Type *To, const Rounding *Mode);

} // namespace gpurace::frontend::opencl
