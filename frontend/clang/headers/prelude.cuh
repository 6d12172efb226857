// What every file starts with: the CUDA runtime, and the ways to state a fact.
#pragma once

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

// The labels are the symbols of frontend/device/vocabulary/Vocabulary.cpp.
__device__ void __gpurace_assume(bool) __asm__("gpurace.assume");
__device__ void __gpurace_assume_contents(const volatile void *, int,
                                          int) __asm__("gpurace.assume.contents");
__device__ long long __gpurace_other(long long) __asm__("gpurace.in.other.thread");
__device__ void *__gpurace_surface_cell(unsigned long long, int, int,
                                        int) __asm__("gpurace.surface.cell");
__device__ void __gpurace_return() __asm__("gpurace.return");

// See TreeEdits.cpp and FixIts.cpp.
extern "C" __device__ void *__gpurace_bit_field(void *, int, int);
#define __gpusmem_ static __attribute__((annotate("shared")))

// The second operands are those of vocabulary::Contents.
template <class T> __host__ __device__ bool __gpurace_distinct(T *array) {
  return __gpurace_assume_contents(array, 0, sizeof(T)), true;
}
template <class T> __host__ __device__ bool __gpurace_sorted(T *array) {
  return __gpurace_assume_contents(array, __is_unsigned(T) ? 2 : 1, sizeof(T)), true;
}

// Host code may state facts too; they hold for the launches that follow.
__host__ void __gpurace_assume(bool) __asm__("gpurace.assume");

#define __requires(...) __gpurace_assume(static_cast<bool>(__VA_ARGS__))
#define __assume(...) __gpurace_assume(static_cast<bool>(__VA_ARGS__))

#ifndef __CUDA_ARCH__
#include "card.cuh"
#endif

#ifdef __GPURACE_GPUVERIFY__
#include "gpuverify-annotations.cuh"
#include "gpuverify-library.cuh"
#endif
#endif
