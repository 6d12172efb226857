// HIP's integer functions and clocks, where CUDA has none or gives another type.
#pragma once

// Macros.cpp respells `__popc` and these others in the user's files.
__device__ inline unsigned _Gpopc(unsigned x) { return __popc(x); }
__device__ inline unsigned _Gpopcll(unsigned long long x) { return __popcll(x); }
__device__ inline unsigned _Gffs(unsigned x) { return __ffs(x); }
__device__ inline unsigned _Gffsll(unsigned long long x) { return __ffsll(x); }

// For names that a macro pastes together.
#define __popc _Gpopc
#define __popcll _Gpopcll
#define __ffs _Gffs
#define __ffsll _Gffsll

__device__ inline unsigned __lastbit_u32_u64(uint64_t x) { return __ffsll(x) - 1; }

/// Offsets and widths count modulo the size of the word.
template <class T> __device__ T __gpurace_low_bits(unsigned width) {
  return (T(1) << width % (8 * sizeof(T))) - 1;
}
#define __GPURACE_BIT_FIELDS(BITS, T)                                                              \
  __device__ inline T __bitextract_u##BITS(T word, unsigned offset, unsigned width) {              \
    return word >> offset % BITS & __gpurace_low_bits<T>(width);                                   \
  }                                                                                                \
  __device__ inline T __bitinsert_u##BITS(T word, T field, unsigned offset, unsigned width) {      \
    const T place = __gpurace_low_bits<T>(width) << offset % BITS;                                 \
    return (word & ~place) | (field << offset % BITS & place);                                     \
  }
__GPURACE_BIT_FIELDS(32, unsigned)
__GPURACE_BIT_FIELDS(64, uint64_t)

__device__ inline long long __clock() { return clock64(); }
__device__ inline long long __clock64() { return clock64(); }
__device__ inline long long wall_clock64() { return clock64(); }
__device__ inline unsigned __smid() { return __gpurace_arbitrary<unsigned>(); }
