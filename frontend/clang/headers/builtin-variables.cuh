// Stands in for Clang's header of `threadIdx` and its kin, which gives them types of their own.
// Here they have nvcc's types, and BuiltinVariables.cpp turns them into registers.
#pragma once
#define __CUDA_BUILTIN_VARS_H

struct uint3;
struct dim3;

extern const __attribute__((device)) uint3 threadIdx, blockIdx;
extern const __attribute__((device)) dim3 blockDim, gridDim;
#ifdef __GPURACE_HIP__
// The host's side is compiled once for all targets, and sees 64.
#ifdef __CUDA_ARCH__
#define __AMDGCN_WAVEFRONT_SIZE __GPURACE_WAVEFRONT__
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif
__attribute__((device)) const int warpSize = __AMDGCN_WAVEFRONT_SIZE;
#else
__attribute__((device)) const int warpSize = 32;
#endif

// Clang's runtime header defines these conversions.
#define __GPURACE_UNUSED_TYPE(NAME)                                                                \
  struct __cuda_builtin_##NAME##_t {                                                               \
    unsigned x, y, z;                                                                              \
    __attribute__((device)) operator dim3() const;                                                 \
    __attribute__((device)) operator uint3() const;                                                \
  };
__GPURACE_UNUSED_TYPE(threadIdx)
__GPURACE_UNUSED_TYPE(blockIdx)
__GPURACE_UNUSED_TYPE(blockDim)
__GPURACE_UNUSED_TYPE(gridDim)
