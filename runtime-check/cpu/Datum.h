// The interpreter's values. Vectors, structs and wide integers are split into scalars.
#pragma once

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/MathExtras.h"

namespace llvm {
class DataLayout;
class Type;
} // namespace llvm

namespace gpurace::runtime {

/// Why a value may not decide a branch or an address. Doubts pass from operands to results.
enum Doubt : uint32_t {
  /// The bits are only a hash of what the value came from.
  Uncomputed = 1,
  /// From a signed overflow or an oversized shift.
  Poison = 2,
  /// From a function that a GPU computes less exactly than the host, such as `expf`.
  Inexact = 4,
  /// Read from memory that has a race. It may decide anything, but proves no input illegal.
  Raced = 8,
};

struct Datum {
  /// Zero-extended.
  uint64_t Bits = 0;
  uint32_t Doubts = 0;
  /// The region that a pointer came from, which holds it however far it strays. 0 if not known.
  uint32_t Origin = 0;
};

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

inline uint64_t truncated(uint64_t Bits, unsigned Width) {
  return Bits & (~uint64_t{0} >> (64 - Width));
}

double toReal(uint64_t Bits, Scalar Type);
/// Rounds to the nearest, or for an integer towards zero, saturating as a GPU does.
uint64_t fromReal(double Real, Scalar Type);

/// The same on every machine and in every run.
uint64_t mix(uint64_t A, uint64_t B);
uint64_t mix(llvm::StringRef Text);

} // namespace gpurace::runtime
