// RUN: %exits 1 gpurace %s --blockDim=64 --gridDim=1 --repairs=0 | FileCheck %s
// Each inner loop only looks as if it went on where it stopped, or goes too far.
// CHECK: 8 kernels: 8 with defects
#include <cuda_pipeline.h>
#define T threadIdx.x

__global__ void steps_back(int *out, int n) {
  for (int used = 0, next = 0; used < n; ++used, --next)
    for (; next < used + 2; ++next)
      out[next * 64 + (T + used) % 64] = T;
}

__global__ void is_put_back(int *out, int n, int again) {
  for (int used = 0, next = 0; used < n; ++used) {
    const int first = next;
    for (; next < used + 2; ++next)
      out[next * 64 + (T + used) % 64] = T;
    if (again)
      next = first;
  }
}

__global__ void limit_falls(int *out, int n) {
  for (int used = 0, next = 0; used < n; ++used) {
    for (; next < 4 - used; ++next)
      out[64 + next * 64 + T] = T;
    if (used == 2 && next == 4)
      *out = T;
  }
}

__global__ void is_sometimes_skipped(int *out, int n) {
  for (int used = 0, next = 0; used < n; ++used) {
    if (used != 1)
      for (; next < used + 2; ++next)
        out[64 + next * 64 + T] = T;
    if (used == 1 && next == 2)
      *out = T;
  }
}

__global__ void step_changes(int *out, int n) {
  for (int used = 0, next = 0, place = 0; used < n; ++used) {
    for (; next < used + 1; ++next)
      place += used;
    if (used == 2 && place == 3)
      *out = T;
  }
}

template <int Ahead, int Pending, bool CommitsFirst>
__global__ void ring(const int *in, int *out, int batches) {
  __shared__ int stage[3][64];
  int sum = 0;
  for (int used = 0, fetched = 0; used < batches; ++used) {
    for (; fetched < used + Ahead; ++fetched) {
      if (CommitsFirst)
        __pipeline_commit();
      __pipeline_memcpy_async(&stage[fetched % 3][T], in + fetched * 64, 4);
      if (!CommitsFirst)
        __pipeline_commit();
    }
    __pipeline_wait_prior(Pending);
    __syncthreads();
    sum += stage[used % 3][63 - T];
    __syncthreads();
  }
  out[T] = sum;
}
template __global__ void ring<4, 2, false>(const int *, int *, int);
template __global__ void ring<3, 3, false>(const int *, int *, int);
template __global__ void ring<3, 2, true>(const int *, int *, int);
