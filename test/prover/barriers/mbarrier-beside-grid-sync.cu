// RUN: %verdicts %s --blockDim=64 --gridDim=2
#include <cooperative_groups.h>
#include <cuda/barrier>

using Barrier = cuda::barrier<cuda::thread_scope_block>;

__device__ void setUp(Barrier &barrier) {
  if (threadIdx.x == 0)
    init(&barrier, 64);
  __syncthreads();
}

// verified: the blocks that wait at the grid's sync owe block 0's barrier nothing
__global__ void firstBlockOnly() {
  __shared__ Barrier barrier;
  setUp(barrier);
  if (blockIdx.x == 0)
    barrier.arrive_and_wait();
  cooperative_groups::this_grid().sync();
}

// defect: half of each block arrives only after the grid's sync
__global__ void crossed() {
  __shared__ Barrier barrier;
  setUp(barrier);
  if (threadIdx.x < 32)
    barrier.arrive_and_wait();
  cooperative_groups::this_grid().sync();
  if (threadIdx.x >= 32)
    barrier.arrive_and_wait();
}
