// The ways to state a fact, with the meanings that they have in prelude.cuh.
#pragma once

// The labels are the symbols of frontend/device/vocabulary/Vocabulary.cpp.
void __gpurace_assume(bool) __asm__("gpurace.assume");
void __gpurace_assume_contents(__GPURACE_FLAT, int, int, bool) __asm__("gpurace.assume.contents");
void __gpurace_assume_axis(long, long, int) __asm__("gpurace.assume.axis");
void __gpurace_assume_separate(__GPURACE_FLAT, int) __asm__("gpurace.assume.separate");
void __gpurace_assume_extent(__GPURACE_FLAT, long) __asm__("gpurace.assume.extent");
long __gpurace_other(long) __asm__("gpurace.in.other.thread");

#define __requires(...) __gpurace_assume((bool)(__VA_ARGS__))
#define __assume(...) __gpurace_assume((bool)(__VA_ARGS__))

// The elements of a `void *` are its bytes.
#define __gpurace_element(array)                                                                   \
  (*__builtin_choose_expr(__builtin_types_compatible_p(__typeof__(*(array)), void), "", (array)))
#define __gpurace_is_unsigned(value)                                                               \
  _Generic((value), bool: 1, uchar: 1, ushort: 1, uint: 1, ulong: 1, default: 0)

// The numbers are those of vocabulary::Contents and vocabulary::Axis.
#define __gpurace_contents(says, array)                                                            \
  __gpurace_assume_contents(__gpurace_flat(array), says, sizeof(__gpurace_element(array)),         \
                            __gpurace_is_unsigned(__gpurace_element(array)))
#define __gpurace_distinct(array) (__gpurace_contents(0, array), true)
#define __gpurace_sorted(array) (__gpurace_contents(1, array), true)
#define __gpurace_distinct_if_used(array) (__gpurace_contents(2, array), true)
#define __gpurace_disjoint(starts, ...)                                                            \
  (__gpurace_contents(3, starts), __VA_OPT__(__gpurace_contents(6, __VA_ARGS__), ) true)
#define __gpurace_within(indices, count)                                                           \
  (__gpurace_contents(4, indices), __gpurace_assume_axis(1, count, 2), true)
#define __gpurace_bounded(counts, most)                                                            \
  (__gpurace_contents(5, counts), __gpurace_assume_axis(1, most, 2), true)

// `extent(first) == count`, since C cannot overload `==`.
#define __gpurace_has_extent(first, count)                                                         \
  (__gpurace_assume_extent(__gpurace_flat(first), (count) * sizeof(__gpurace_element(first))), true)

// A macro cannot call itself. It can leave `__gpurace_again_f __GPURACE_LATER (rest)`, which the
// next scan of the text turns into `f(rest)`. There are enough scans for 16 steps.
#define __GPURACE_LATER ()
#define __GPURACE_SCAN(...) __VA_ARGS__
#define __GPURACE_SCAN_4(...) __GPURACE_SCAN(__GPURACE_SCAN(__GPURACE_SCAN(__VA_ARGS__)))
#define __GPURACE_RECURSE(...)                                                                     \
  __GPURACE_SCAN_4(__GPURACE_SCAN_4(__GPURACE_SCAN_4(__GPURACE_SCAN_4(__VA_ARGS__))))
#define __GPURACE_17TH(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, ...) q
#define __GPURACE_COUNT(...)                                                                       \
  __GPURACE_17TH(__VA_ARGS__ __VA_OPT__(, ) 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, \
                 0, )

#define __gpurace_again_axes() __gpurace_axes
#define __gpurace_axes(stride, count, ...)                                                         \
  __gpurace_assume_axis(stride, count, 0),                                                         \
      __VA_OPT__(__gpurace_again_axes __GPURACE_LATER(__VA_ARGS__))
#define __gpurace_nonoverlapping(row, ...)                                                         \
  (__gpurace_assume_axis(1, row, 1),                                                               \
   __VA_OPT__(__GPURACE_RECURSE(__gpurace_axes(__VA_ARGS__))) true)

#define __gpurace_again_buffers() __gpurace_buffers
#define __gpurace_buffers(first, ...)                                                              \
  __gpurace_assume_separate(__gpurace_flat(first), __GPURACE_COUNT(__VA_ARGS__)),                  \
      __VA_OPT__(__gpurace_again_buffers __GPURACE_LATER(__VA_ARGS__))
#define __gpurace_separate_all(...) (__gpurace_assume_separate(0, -1), true)
#define __gpurace_separate_all_of(...) (__GPURACE_RECURSE(__gpurace_buffers(__VA_ARGS__)) true)
#define __gpurace_separate(...) __gpurace_separate_all##__VA_OPT__(_of)(__VA_ARGS__)
