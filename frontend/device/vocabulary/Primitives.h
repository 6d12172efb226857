// How the functions of frontend/clang/headers/primitives.h appear in a module.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace gpurace::vocabulary {

/// Goes before the symbol of each.
constexpr llvm::StringLiteral PrimitivePrefix = "gpurace.primitive.";

/// The flag of a module that may call them. Its masks have 64 bits.
constexpr llvm::StringLiteral PrimitivesFlag = "gpurace.primitives";

} // namespace gpurace::vocabulary
