// HIP's `__hip_bfloat16` is CUDA's `__nv_bfloat16`.
#pragma once

// CUDA's header includes that for `half`, which has to see HIP's switches.
#include "hip_fp16.h"

#define __GPURACE_HALVES <cuda_bf16.h>
#include "amd/cuda-halves.cuh"

#define __hip_bfloat16 __nv_bfloat16
#define __hip_bfloat162 __nv_bfloat162
#define __hip_bfloat16_raw __nv_bfloat16_raw
#define __hip_bfloat162_raw __nv_bfloat162_raw
#define HIPRT_ONE_BF16 CUDART_ONE_BF16
#define HIPRT_ZERO_BF16 CUDART_ZERO_BF16
#define HIPRT_NEG_ZERO_BF16 CUDART_NEG_ZERO_BF16
#define HIPRT_INF_BF16 CUDART_INF_BF16
#define HIPRT_NAN_BF16 CUDART_NAN_BF16
#define HIPRT_MAX_NORMAL_BF16 CUDART_MAX_NORMAL_BF16
#define HIPRT_MIN_DENORM_BF16 CUDART_MIN_DENORM_BF16

__GPURACE_SHUFFLED(__nv_bfloat16)
__GPURACE_SHUFFLED(__nv_bfloat162)

__device__ inline __nv_bfloat16 unsafeAtomicAdd(__nv_bfloat16 *cell, __nv_bfloat16 value) {
  return atomicAdd(cell, value);
}
__device__ inline __nv_bfloat162 unsafeAtomicAdd(__nv_bfloat162 *cell, __nv_bfloat162 value) {
  return atomicAdd(cell, value);
}
