// RUN: gpurace %s --blockDim=128 --gridDim=1 | FileCheck %s
// RUN: %exits 1 gpurace %s --blockDim=128 --gridDim=1 -DLATE | FileCheck %s --check-prefix=LATE
// CHECK: 2 kernels: 2 verified
// LATE: 2 kernels: 2 with defects
#ifdef LATE
#define STAGE_DONE()
#else
#define STAGE_DONE() __syncthreads()
#endif

__device__ void order(int &a, int &b) {
  if (a > b) {
    const int t = a;
    a = b;
    b = t;
  }
}

__global__ void byPartner(int *keys, int n) {
  const int t = threadIdx.x;
  for (int k = 2; k <= n; k *= 2)
    for (int j = k / 2; j > 0; j /= 2) {
      if ((t ^ j) > t)
        order(keys[t], keys[t ^ j]);
      STAGE_DONE();
    }
}

__global__ void byPosition(int *keys, unsigned n) {
  for (unsigned size = 2; size <= n; size <<= 1)
    for (unsigned stride = size / 2; stride > 0; stride >>= 1) {
      const unsigned at = 2 * threadIdx.x - (threadIdx.x & (stride - 1));
      order(keys[at], keys[at + stride]);
      STAGE_DONE();
    }
}
