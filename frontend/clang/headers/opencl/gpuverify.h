// What GPUVerify gave an OpenCL kernel beyond the annotations that CUDA has too.
#pragma once

#include <gpuverify-annotations.cuh>

#define __all(...) ((bool)(__VA_ARGS__) & __other_bool(__VA_ARGS__))
#define __exclusive(...) (!__all(__VA_ARGS__))

#define __dominator_enabled() __gpurace_engine_state()
#define __atomic_has_taken_value(...) __gpurace_engine_state()

// A sum, with the fact that it does not wrap.
#define __GPURACE_EXACT_SUM(NAME, T, LEAST, GREATEST)                                              \
  static inline T __add_noovfl_##NAME(T a, T b) {                                                  \
    __gpurace_assume(b < 0 ? a >= LEAST - b : a <= GREATEST - b);                                  \
    return a + b;                                                                                  \
  }
__GPURACE_EXACT_SUM(char, char, CHAR_MIN, CHAR_MAX)
__GPURACE_EXACT_SUM(unsigned_char, uchar, 0, UCHAR_MAX)
__GPURACE_EXACT_SUM(short, short, SHRT_MIN, SHRT_MAX)
__GPURACE_EXACT_SUM(unsigned_short, ushort, 0, USHRT_MAX)
__GPURACE_EXACT_SUM(int, int, INT_MIN, INT_MAX)
__GPURACE_EXACT_SUM(unsigned_int, uint, 0, UINT_MAX)
__GPURACE_EXACT_SUM(long, long, LONG_MIN, LONG_MAX)
__GPURACE_EXACT_SUM(unsigned_long, ulong, 0, ULONG_MAX)

// Uninterpreted functions.
#define DECLARE_UF_UNARY(NAME, A, RESULT) __attribute__((const)) RESULT NAME(A)
#define DECLARE_UF_BINARY(NAME, A, B, RESULT) __attribute__((const)) RESULT NAME(A, B)

// Assertions, and barrier invariants with their ghost state.
#define __candidate_assert(...) ((void)0)
#define __candidate_global_assert(...) ((void)0)
#define __unsafe_assert(...) ((void)0)
#define __unsafe_global_assert(...) ((void)0)
#define __array_snapshot(...) ((void)0)
#define __read_permission(...) ((void)0)
#define __barrier_invariant_1(...) ((void)0)
#define __barrier_invariant_2(...) ((void)0)
#define __barrier_invariant_3(...) ((void)0)
#define __barrier_invariant_4(...) ((void)0)
#define __barrier_invariant_5(...) ((void)0)
#define __barrier_invariant_6(...) ((void)0)
#define __barrier_invariant_7(...) ((void)0)
#define __barrier_invariant_8(...) ((void)0)
#define __barrier_invariant_9(...) ((void)0)
#define __barrier_invariant_10(...) ((void)0)
#define __barrier_invariant_11(...) ((void)0)
#define __barrier_invariant_12(...) ((void)0)
#define __barrier_invariant_13(...) ((void)0)
#define __barrier_invariant_14(...) ((void)0)
#define __barrier_invariant_15(...) ((void)0)
#define __barrier_invariant_16(...) ((void)0)
#define __barrier_invariant_17(...) ((void)0)
#define __barrier_invariant_18(...) ((void)0)
#define __barrier_invariant_19(...) ((void)0)
#define __barrier_invariant_20(...) ((void)0)
#define __barrier_invariant_binary_1(...) ((void)0)
#define __barrier_invariant_binary_2(...) ((void)0)
#define __barrier_invariant_binary_3(...) ((void)0)
#define __barrier_invariant_binary_4(...) ((void)0)
