// The value calls that the interpreter computes: LLVM's intrinsics, libdevice and single PTX
// instructions. Any other gives an uncomputed value.
#pragma once

#include "runtime-check/cpu/Scalar.h"

#include <optional>

namespace llvm {
class CallInst;
} // namespace llvm

namespace gpurace::runtime {

/// The callee, or the text of inline PTX.
llvm::StringRef nameOf(const llvm::CallInst &Call);
bool readsClock(llvm::StringRef Name);
/// The host can give a texture any contents.
bool readsTexture(llvm::StringRef Name);

std::optional<unsigned> findInLibrary(const llvm::CallInst &Call);
/// Corrects the types where the name says more than LLVM's: unsigned, or a half held in an `i16`.
void retype(const llvm::CallInst &Call, Scalar &Result, Scalar &Operands);
Datum callLibrary(unsigned Row, Scalar Result, Scalar Operands, Datum A, Datum B, Datum C);

} // namespace gpurace::runtime
