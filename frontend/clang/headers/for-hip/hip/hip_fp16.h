// HIP's `half` is CUDA's.
#pragma once

#ifdef __HIP_NO_HALF_OPERATORS__
#define __CUDA_NO_HALF_OPERATORS__
#define __CUDA_NO_HALF2_OPERATORS__
#endif
#ifdef __HIP_NO_HALF_CONVERSIONS__
#define __CUDA_NO_HALF_CONVERSIONS__
#endif

#define __GPURACE_HALVES <cuda_fp16.h>
#include "amd/cuda-halves.cuh"

__GPURACE_SHUFFLED(__half)
__GPURACE_SHUFFLED(__half2)

__device__ inline __half unsafeAtomicAdd(__half *cell, __half value) {
  return atomicAdd(cell, value);
}
__device__ inline __half2 unsafeAtomicAdd(__half2 *cell, __half2 value) {
  return atomicAdd(cell, value);
}
