// Threads may meet at `barrier.sync` from different calls, but not at `bar.sync`.
// RUN: not gpurace --blockDim=64 --gridDim=1 %s | FileCheck %s

#define HAND_OVER(barrier)                                                                         \
  __shared__ int cells[32];                                                                        \
  if (threadIdx.x < 32) {                                                                          \
    cells[threadIdx.x] = 1;                                                                        \
    asm volatile(barrier);                                                                         \
  } else {                                                                                         \
    asm volatile(barrier);                                                                         \
    out[threadIdx.x] = cells[threadIdx.x - 32];                                                    \
  }

// CHECK-DAG: warning: possible barrier divergence in kernel 'unaligned'
__global__ void unaligned(int *out) { HAND_OVER("barrier.sync 0;") }

// CHECK-DAG: error: barrier divergence in kernel 'aligned'
__global__ void aligned(int *out) { HAND_OVER("bar.sync 0;") }
