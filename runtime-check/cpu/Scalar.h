// The interpreter's types. Vectors, structs and wide integers are split into scalars.
#pragma once

#include "runtime-check/detect/Datum.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/MathExtras.h"

namespace llvm {
class DataLayout;
class Type;
} // namespace llvm

namespace gpurace::runtime {

struct Scalar {
  enum class Kind : uint8_t { Integer, Unsigned, Boolean, Pointer, Half, BFloat, Float, Double };
  Kind Is = Kind::Integer;
  uint8_t Width = 32;
  /// In bytes, within the value that it is part of.
  uint32_t Offset = 0;

  unsigned bytes() const { return (Width + 7) / 8; }
  bool isReal() const { return Is >= Kind::Half; }
};

using Scalars = llvm::SmallVector<Scalar, 1>;

Scalars split(llvm::Type *Whole, const llvm::DataLayout &Layout);

double toReal(uint64_t Bits, Scalar Type);
/// Rounds to the nearest, or for an integer towards zero, saturating as a GPU does.
uint64_t fromReal(double Real, Scalar Type);

/// The same on every machine and in every run.
uint64_t mix(uint64_t A, uint64_t B);
uint64_t mix(llvm::StringRef Text);

} // namespace gpurace::runtime
