// A loop's variables that only change while the thread is still at work.
// RUN: gpurace %s --blockDim=64 -DNEXT=2 | FileCheck %s
// RUN: %exits 1 gpurace %s --blockDim=64 -DNEXT=1 | FileCheck %s --check-prefix=STUCK
// CHECK: 1 verified
// STUCK: error: read-write race on 's[
__global__ void levels(unsigned count) {
  __shared__ float s[512];
  unsigned active = 64, gap = 1, own = 2 * threadIdx.x;
  for (unsigned level = 0; level < count; ++level) {
    if (threadIdx.x < active) {
      s[own] += s[own + gap];
      active /= 2;
      gap *= 2;
      own *= NEXT;
    }
    __syncthreads();
  }
}
