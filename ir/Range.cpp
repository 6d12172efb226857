#include "ir/Range.h"

#include <bit>
#include <numeric>
#include <utility>

namespace gpurace::ir {
namespace {

/// A finite bound that has grown too large becomes a looser one, never a tighter one.
Range clamped(Int Lo, Int Hi) {
  return {std::clamp(Lo, -Infinity, Infinity - 1), std::clamp(Hi, -Infinity + 1, Infinity)};
}

Int saturatingMul(Int A, Int B) {
  if (A == 0 || B == 0)
    return 0;
  if (A == static_cast<int32_t>(A) && B == static_cast<int64_t>(B))
    return A * B;
  Int Product = 0;
  if (__builtin_mul_overflow(A, B, &Product))
    return (A < 0) == (B < 0) ? Infinity : -Infinity;
  return Product;
}

} // namespace

Int gcd(Int A, Int B) {
  A = magnitude(A);
  B = magnitude(B);
  while (((A | B) >> 64) != 0 && B != 0)
    A = std::exchange(B, A % B);
  return B == 0 ? A : std::gcd(static_cast<uint64_t>(A), static_cast<uint64_t>(B));
}

unsigned bitLength(Int A) {
  const auto High = static_cast<uint64_t>(A >> 64);
  return High != 0 ? 64 + std::bit_width(High) : std::bit_width(static_cast<uint64_t>(A));
}

std::string toString(Int A) {
  if (A < 0)
    return "-" + toString(-A);
  return (A >= 10 ? toString(A / 10) : "") + static_cast<char>('0' + A % 10);
}

Range operator+(Range A, Range B) {
  return clamped(A.Lo == -Infinity || B.Lo == -Infinity ? -Infinity : A.Lo + B.Lo,
                 A.Hi == Infinity || B.Hi == Infinity ? Infinity : A.Hi + B.Hi);
}

Range operator*(Range A, Range B) {
  const auto [Lo, Hi] = std::minmax({saturatingMul(A.Lo, B.Lo), saturatingMul(A.Lo, B.Hi),
                                     saturatingMul(A.Hi, B.Lo), saturatingMul(A.Hi, B.Hi)});
  return clamped(Lo, Hi);
}

Range floorDiv(Range A, Int By) {
  return {A.Lo == -Infinity ? A.Lo : euclidDiv(A.Lo, By),
          A.Hi == Infinity ? A.Hi : euclidDiv(A.Hi, By)};
}

} // namespace gpurace::ir
