// A proof of race freedom takes it that no barrier diverges, so leaving that check out hides none.
// RUN: %exits 3 gpurace %s --blockDim=64 --gridDim=1 --checks=race | FileCheck %s
// CHECK: the proof stopped at a sync that may diverge (--checks=divergence)
__global__ void half_wait(int *a) {
  a[threadIdx.x] = 1;
  if (threadIdx.x < 32)
    __syncthreads();
  a[threadIdx.x] = 2;
}
