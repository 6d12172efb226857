// RUN: %verdicts %s --blockDim=64 --gridDim=2
// A load through the read-only cache must come before every write of its bytes.
#include <cuda_fp16.h>
#define T threadIdx.x
#define I (blockIdx.x * 64 + T)

// verified
__global__ void in_place(int *a) { a[I] = __ldg(&a[I]) + 1; }
__global__ void in_place_in_a_loop(int *a, int n) {
  for (int i = I; i < n; i += 128)
    a[i] = __ldg(&a[i]) + 1;
}
__global__ void before_a_barrier(int *a) {
  const int old = __ldg(&a[I ^ 1]);
  __syncthreads();
  a[I] = old;
}
__global__ void surface_in_place(cudaSurfaceObject_t s) {
  surf1Dwrite(surf1Dread<int>(s, I * 4) + 1, s, I * 4);
}

// defect
__global__ void own_write(int *a, int *out) {
  a[I] = T;
  out[I] = __ldg(&a[I]);
}
__global__ void next_trip(float4 *a) {
  for (int i = 0; i < 2; ++i) {
    float4 v = __ldg(&a[I]);
    v.x += 1;
    a[I] = v;
  }
}
__global__ void in_ptx(__half *a, __half *out) {
  a[I] = out[I];
  __syncwarp();
  out[I] = __ldg(&a[I ^ 1]);
}
__global__ void behind_a_flag(int *a, int *flag, int *out) {
  if (I == 0) {
    *a = 1;
    __threadfence();
    atomicExch(flag, 1);
  } else if (I == 64) {
    while (atomicAdd(flag, 0) == 0) {}
    __threadfence();
    *out = __ldg(a);
  }
}
__global__ void surface_after_a_barrier(cudaSurfaceObject_t s, int *out) {
  surf1Dwrite((int)T, s, I * 4);
  __syncthreads();
  out[I] = surf1Dread<int>(s, (I ^ 1) * 4);
}
