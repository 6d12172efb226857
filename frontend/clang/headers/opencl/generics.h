// C has no templates, so a macro defines a function once for each type of a list.
#pragma once

#define __GPURACE_BUILTIN static inline __attribute__((overloadable))

// X(type, the type in which its sum wraps, least value, greatest value)
#define __GPURACE_WIDE_SCALARS(X)                                                                  \
  X(int, uint, INT_MIN, INT_MAX)                                                                   \
  X(uint, uint, 0, UINT_MAX)                                                                       \
  X(long, ulong, LONG_MIN, LONG_MAX)                                                               \
  X(ulong, ulong, 0, ULONG_MAX)                                                                    \
  X(half, half, -INFINITY, INFINITY)                                                               \
  X(float, float, -INFINITY, INFINITY)                                                             \
  X(double, double, -INFINITY, INFINITY)
#define __GPURACE_SCALARS(X)                                                                       \
  X(char, uchar, CHAR_MIN, CHAR_MAX)                                                               \
  X(uchar, uchar, 0, UCHAR_MAX)                                                                    \
  X(short, ushort, SHRT_MIN, SHRT_MAX)                                                             \
  X(ushort, ushort, 0, USHRT_MAX)                                                                  \
  __GPURACE_WIDE_SCALARS(X)

// X(type), for each scalar and vector type.
#define __GPURACE_WIDTHS(X, T) X(T) X(T##2) X(T##3) X(T##4) X(T##8) X(T##16)
#define __GPURACE_SIGNS(X, T) __GPURACE_WIDTHS(X, T) __GPURACE_WIDTHS(X, u##T)
#define __GPURACE_GENTYPES(X)                                                                      \
  __GPURACE_SIGNS(X, char)                                                                         \
  __GPURACE_SIGNS(X, short)                                                                        \
  __GPURACE_SIGNS(X, int)                                                                          \
  __GPURACE_SIGNS(X, long)                                                                         \
  __GPURACE_WIDTHS(X, half)                                                                        \
  __GPURACE_WIDTHS(X, float)                                                                       \
  __GPURACE_WIDTHS(X, double)

// The operators of reductions and scans.
#define __GPURACE_OPERATORS(T, WRAPPING, ...)                                                      \
  __GPURACE_BUILTIN T __gpurace_add(T a, T b) { return (T)((WRAPPING)a + (WRAPPING)b); }           \
  __GPURACE_BUILTIN T __gpurace_min(T a, T b) { return b < a ? b : a; }                            \
  __GPURACE_BUILTIN T __gpurace_max(T a, T b) { return a < b ? b : a; }
__GPURACE_SCALARS(__GPURACE_OPERATORS)

// For a result that the specification leaves undefined unless `defined` holds.
#define __gpurace_only_if(defined, value)                                                          \
  ((defined) ? (value) : __builtin_nondeterministic_value(value))
