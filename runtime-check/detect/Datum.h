// One scalar value of a run.
#pragma once

#include <cstdint>

namespace gpurace::runtime {

/// Why a value may not decide a branch or an address. Doubts pass from operands to results.
enum Doubt : uint32_t {
  /// The bits are only a hash of what the value came from.
  Uncomputed = 1,
  /// From a signed overflow or an oversized shift.
  Poison = 2,
  /// From a function that a GPU computes less exactly than the host, such as `expf`.
  Inexact = 4,
  /// Read from memory that has a race. It may steer the run, but a failed `assert` on it is the
  /// race's fault and not the input's.
  Raced = 8,
  /// The rest are set only where their check runs. From shared memory that nothing had written.
  Uninitialised = 16,
  /// From unsigned arithmetic that passed 2^32. It does not survive a store.
  Wrapped = 32,
  /// From such arithmetic on values that are not negative, so a set top bit is no sign.
  Large = 64,
};

struct Datum {
  /// Zero-extended.
  uint64_t Bits = 0;
  uint32_t Doubts = 0;
  /// A pointer's provenance: the region that it came from, even if it is out of bounds. Or 0.
  uint32_t Origin = 0;
};

inline uint64_t truncated(uint64_t Bits, unsigned Width) {
  return Bits & (~uint64_t{0} >> (64 - Width));
}

} // namespace gpurace::runtime
