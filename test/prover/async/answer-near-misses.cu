// RUN: %exits 1 gpurace %s --blockDim=64 --gridDim=1 --repairs=0 | FileCheck %s
// A producer may use a slot again once the consumers have answered that very filling.
// CHECK-NOT: relay<InOrder>
// CHECK: 3 kernels: 1 verified, 2 with defects
#include <cuda/barrier>
using Barrier = cuda::barrier<cuda::thread_scope_block>;
#pragma nv_diag_suppress static_var_with_dynamic_init

enum Answer { InOrder, Early, BeforeTheCopy };

template <Answer How> __global__ void relay(const int *in, int rounds) {
  __shared__ int slot[32];
  __shared__ Barrier full, empty;
  const int t = threadIdx.x;
  if (t == 0) {
    init(&full, 32);
    init(&empty, 32);
  }
  __syncthreads();
  for (int round = 0; round < rounds; ++round) {
    if (t < 32) {
      if (How == BeforeTheCopy)
        (void)full.arrive();
      cuda::memcpy_async(&slot[t], in + round * 32 + t, sizeof(int), full);
      if (How != BeforeTheCopy)
        (void)full.arrive();
      empty.wait_parity(round & 1);
    } else {
      if (How == Early)
        (void)empty.arrive();
      full.wait_parity(round & 1);
      if (How != Early)
        (void)empty.arrive();
    }
  }
}
template __global__ void relay<InOrder>(const int *, int);
template __global__ void relay<Early>(const int *, int);
template __global__ void relay<BeforeTheCopy>(const int *, int);
