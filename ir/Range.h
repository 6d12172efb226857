// Integers wide enough for any machine value, and intervals of them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace gpurace::ir {

using Int = __int128;

/// Thrown when a proof outgrows a limit. The message completes "the proof stopped at".
struct LimitReached : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Thrown when a coefficient does not fit an `Int`.
struct Overflow : LimitReached {
  Overflow() : LimitReached("a number beyond 128 bits") {}
};

constexpr Int power2(unsigned Bits) { return Int{1} << Bits; }

/// A bound this large stands for no bound.
constexpr Int Infinity = power2(120);

constexpr Int magnitude(Int A) { return A < 0 ? -A : A; }

inline Int checkedAdd(Int A, Int B) {
  Int Sum = 0;
  if (__builtin_add_overflow(A, B, &Sum) || magnitude(Sum) >= Infinity)
    throw Overflow();
  return Sum;
}

inline Int checkedMul(Int A, Int B) {
  if (A == static_cast<int32_t>(A) && B == static_cast<int64_t>(B))
    return A * B;
  Int Product = 0;
  if (__builtin_mul_overflow(A, B, &Product) || Product >= Infinity || Product <= -Infinity)
    throw Overflow();
  return Product;
}

/// Euclid's division: the remainder is never negative. Dividing by zero leaves all in it.
constexpr Int euclidMod(Int A, Int B) {
  return B == 0 ? A : (A % B < 0 ? A % B + magnitude(B) : A % B);
}
constexpr Int euclidDiv(Int A, Int B) { return B == 0 ? 0 : (A - euclidMod(A, B)) / B; }

Int gcd(Int A, Int B);
/// The bits that a non-negative number needs.
unsigned bitLength(Int A);
std::string toString(Int A);

struct Range {
  Int Lo = -Infinity;
  Int Hi = Infinity;

  static Range point(Int A) { return {A, A}; }
  static Range ofSigned(unsigned Bits) { return {-power2(Bits - 1), power2(Bits - 1) - 1}; }
  static Range ofUnsigned(unsigned Bits) { return {0, power2(Bits) - 1}; }

  bool empty() const { return Lo > Hi; }
  bool finite() const { return Lo > -Infinity && Hi < Infinity; }
  bool contains(Int A) const { return Lo <= A && A <= Hi; }
  bool within(Range Other) const { return Other.Lo <= Lo && Hi <= Other.Hi; }
  Range join(Range Other) const { return {std::min(Lo, Other.Lo), std::max(Hi, Other.Hi)}; }
  Range meet(Range Other) const { return {std::max(Lo, Other.Lo), std::min(Hi, Other.Hi)}; }
  bool operator==(const Range &) const = default;
};

Range operator+(Range A, Range B);
Range operator*(Range A, Range B);
/// The quotients of a range, rounded down, by a positive number.
Range floorDiv(Range A, Int By);

} // namespace gpurace::ir
