// HIP's older bfloat16: the upper half of a `float`, which does all its arithmetic as one.
#pragma once

#include <ostream>

struct hip_bfloat16 {
  uint16_t data;
  enum truncate_t { truncate };

  hip_bfloat16() = default;
  __host__ __device__ explicit hip_bfloat16(float x) : data(upper_half(x, true)) {}
  __host__ __device__ explicit hip_bfloat16(float x, truncate_t) : data(upper_half(x, false)) {}
  __host__ __device__ hip_bfloat16 &operator=(float x) { return *this = hip_bfloat16(x); }
  __host__ __device__ operator float() const {
    return __builtin_bit_cast(float, uint32_t(data) << 16);
  }
  template <class... How>
  static __host__ __device__ hip_bfloat16 round_to_bfloat16(float x, How... how) {
    return hip_bfloat16(x, how...);
  }

private:
  /// Ties round to even, and a NaN stays one.
  static __host__ __device__ uint16_t upper_half(float x, bool rounds) {
    const uint32_t bits = __builtin_bit_cast(uint32_t, x);
    const uint32_t upper = bits >> 16, lower = bits & 0xffff;
    if ((upper & 0x7f80) == 0x7f80)
      return upper | (lower != 0);
    return upper + (rounds && lower + upper % 2 > 0x8000);
  }
};

#define __GPURACE_BFLOAT(SIGN)                                                                     \
  __host__ __device__ inline hip_bfloat16 operator SIGN(hip_bfloat16 a, hip_bfloat16 b) {          \
    return hip_bfloat16(float(a) SIGN float(b));                                                   \
  }                                                                                                \
  __host__ __device__ inline hip_bfloat16 &operator SIGN## = (hip_bfloat16 & a, hip_bfloat16 b) {  \
    return a = a SIGN b;                                                                           \
  }
__GPURACE_BFLOAT(+)
__GPURACE_BFLOAT(-)
__GPURACE_BFLOAT(*)
__GPURACE_BFLOAT(/)
__host__ __device__ inline hip_bfloat16 operator+(hip_bfloat16 a) { return a; }
__host__ __device__ inline hip_bfloat16 operator-(hip_bfloat16 a) { return a.data ^= 0x8000, a; }

#define __GPURACE_BFLOAT_STEP(TWICE, BY)                                                           \
  __host__ __device__ inline hip_bfloat16 &operator TWICE(hip_bfloat16 &a) {                       \
    return a += hip_bfloat16(BY);                                                                  \
  }                                                                                                \
  __host__ __device__ inline hip_bfloat16 operator TWICE(hip_bfloat16 &a, int) {                   \
    const hip_bfloat16 old = a;                                                                    \
    return TWICE a, old;                                                                           \
  }
__GPURACE_BFLOAT_STEP(++, 1.0f)
__GPURACE_BFLOAT_STEP(--, -1.0f)

namespace std {
__host__ __device__ inline bool isinf(hip_bfloat16 a) { return (a.data & 0x7fff) == 0x7f80; }
__host__ __device__ inline bool isnan(hip_bfloat16 a) { return (a.data & 0x7fff) > 0x7f80; }
__host__ __device__ inline bool iszero(hip_bfloat16 a) { return (a.data & 0x7fff) == 0; }
} // namespace std
