// RUN: %needed %s -I%S --arch=sm_90a --blockDim=32 --gridDim=1
#include "Inputs/hopper.h"

__global__ void rows(float *out, int n) {
  __shared__ alignas(16) float row[32];
  for (int i = 0; i < n; ++i) {
    row[T] = i;
    proxy_fence(); // Needed
    __syncthreads(); // Needed
    if (T == 0) {
      store(out + 32 * i, row, 128);
      drain_reads(); // Needed
    }
    __syncthreads(); // Needed
  }
}
