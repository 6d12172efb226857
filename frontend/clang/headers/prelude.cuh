// What every file starts with: the CUDA runtime, and the ways to state a fact.
#pragma once

#ifdef __OPENCL_C_VERSION__
#include "opencl/prelude.h"
#else
// See host/LostCode.cpp.
#ifdef __cplusplus
extern "C" {
#endif
long long __gpurace_lost(int, ...), __gpurace_lost_return(int, ...);
#ifdef __cplusplus
}
#endif

#ifndef __CUDA__
#ifdef __cplusplus
void __gpurace_assume(bool) __asm__("gpurace.assume");
#else
void __gpurace_assume(_Bool) __asm__("gpurace.assume");
#endif
#else
#include "builtin-variables.cuh"

#include <__clang_cuda_runtime_wrapper.h>

#include <assert.h>

#include "dialect.cuh"

#include "atomics.cuh"
#include "fix-its.cuh"

// The labels are the symbols of frontend/device/vocabulary/Vocabulary.cpp.
__device__ void __gpurace_assume(bool) __asm__("gpurace.assume");
__device__ void __gpurace_assume_contents(const volatile void *, int, int,
                                          bool) __asm__("gpurace.assume.contents");
__device__ void __gpurace_assume_axis(long long, long long, int) __asm__("gpurace.assume.axis");
__device__ void __gpurace_assume_separate(const volatile void *,
                                          int) __asm__("gpurace.assume.separate");
__device__ void __gpurace_assume_box(const volatile void *, int) __asm__("gpurace.assume.box");
__device__ void __gpurace_assume_extent(const volatile void *,
                                        long long) __asm__("gpurace.assume.extent");
__device__ long long __gpurace_other(long long) __asm__("gpurace.in.other.thread");
__device__ void *__gpurace_surface_cell(unsigned long long, int, int,
                                        int) __asm__("gpurace.surface.cell");
__device__ void __gpurace_return() __asm__("gpurace.return");

// See TreeEdits.cpp and fix-its/Declarations.cpp.
extern "C" __device__ void *__gpurace_bit_field(void *, int, int);
#define __gpusmem_ static __attribute__((annotate("shared")))

// The numbers are those of vocabulary::Contents and vocabulary::Axis.
template <int Says, class T> __host__ __device__ bool __gpurace_state(T *array) {
  return __gpurace_assume_contents(array, Says, sizeof(T), __is_unsigned(T)), true;
}
template <int Says> __host__ __device__ bool __gpurace_state(const void *bytes) {
  return __gpurace_state<Says, const char>((const char *)bytes);
}
template <int Says> __host__ __device__ bool __gpurace_state(void *bytes) {
  return __gpurace_state<Says, const char>((const char *)bytes);
}
template <class T> __host__ __device__ bool __gpurace_distinct(T *array) {
  return __gpurace_state<0>(array);
}
template <class T> __host__ __device__ bool __gpurace_sorted(T *array) {
  return __gpurace_state<1>(array);
}
template <class T> __host__ __device__ bool __gpurace_distinct_if_used(T *array) {
  return __gpurace_state<2>(array);
}
template <class T> __host__ __device__ bool __gpurace_disjoint(T *starts) {
  return __gpurace_state<3>(starts);
}
template <class T, class U> __host__ __device__ bool __gpurace_disjoint(T *starts, U *lengths) {
  return __gpurace_state<3>(starts), __gpurace_state<6>(lengths);
}
template <class T> __host__ __device__ bool __gpurace_within(T *indices, long long count) {
  return __gpurace_state<4>(indices), __gpurace_assume_axis(1, count, 2), true;
}

template <class T> __host__ __device__ bool __gpurace_bounded(T *counts, long long most) {
  return __gpurace_state<5>(counts), __gpurace_assume_axis(1, most, 2), true;
}

template <class T> struct __gpurace_elements {
  T *first;
  __host__ __device__ bool operator==(long long count) const {
    return __gpurace_assume_extent(first, count * sizeof(T)), true;
  }
};
template <class T> __host__ __device__ __gpurace_elements<T> __gpurace_extent(T *first) {
  return {first};
}
__host__ __device__ inline __gpurace_elements<const char> __gpurace_extent(const void *first) {
  return {static_cast<const char *>(first)};
}
__host__ __device__ inline __gpurace_elements<const char> __gpurace_extent(void *first) {
  return {static_cast<const char *>(first)};
}

template <int = 0> __host__ __device__ bool __gpurace_axes() { return true; }
template <class... T> __host__ __device__ bool __gpurace_axes(long long stride, long long count, T... more) {
  return __gpurace_assume_axis(stride, count, 0), __gpurace_axes(more...);
}
template <class... T> __host__ __device__ bool __gpurace_nonoverlapping(long long row, T... axes) {
  return __gpurace_assume_axis(1, row, 1), __gpurace_axes(axes...);
}

template <int = 0> __host__ __device__ bool __gpurace_separate() {
  return __gpurace_assume_separate(nullptr, -1), true;
}
template <class T> __host__ __device__ bool __gpurace_separate(T *last) {
  return __gpurace_assume_separate(last, 0), true;
}
template <class T, class U, class... More>
__host__ __device__ bool __gpurace_separate(T *first, U *next, More *...more) {
  return __gpurace_assume_separate(first, 1 + sizeof...(More)), __gpurace_separate(next, more...);
}

template <class T> __host__ __device__ bool __gpurace_box_bytes(const T &map, int bytes) {
  return __gpurace_assume_box(&map, bytes), true;
}

// Host code may state facts too; they hold for the launches that follow.
__host__ void __gpurace_assume(bool) __asm__("gpurace.assume");

#define __requires(...) __gpurace_assume(static_cast<bool>(__VA_ARGS__))
#define __assume(...) __gpurace_assume(static_cast<bool>(__VA_ARGS__))

#ifndef __CUDA_ARCH__
#include "card.cuh"
#endif

#ifdef __GPURACE_HIP__
#include "hip.cuh"
#endif

#ifdef __GPURACE_GPUVERIFY__
#include "gpuverify-annotations.cuh"
#include "gpuverify-library.cuh"
#endif
#endif
#endif
