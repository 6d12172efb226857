// A sum in one launch: the block that finishes last adds up the sums of all.
#include <cub/block/block_reduce.cuh>

constexpr int Threads = 256;
using Reduce = cub::BlockReduce<float, Threads>;

// Wraps to zero with the last ticket, ready for the next launch.
__device__ unsigned finished = 0;

__global__ void __launch_bounds__(Threads)
    total(const float *in, int n, float *partial, float *out) {
  __shared__ Reduce::TempStorage storage;
  __shared__ bool is_last;

  float sum = 0;
  for (int i = blockIdx.x * Threads + threadIdx.x; i < n; i += gridDim.x * Threads)
    sum += in[i];
  sum = Reduce(storage).Sum(sum);

  if (threadIdx.x == 0) {
    partial[blockIdx.x] = sum;
    __threadfence(); // Needed: releases the block's sum with its ticket.
    is_last = atomicInc(&finished, gridDim.x - 1) == gridDim.x - 1;
    __threadfence(); // Needed: acquires the sums of the blocks with earlier tickets.
  }
  __syncthreads(); // Needed: hands on `is_last` and those sums, and frees `storage`.
  if (!is_last)
    return;

  sum = 0;
  for (int i = threadIdx.x; i < gridDim.x; i += Threads)
    sum += partial[i];
  sum = Reduce(storage).Sum(sum);
  if (threadIdx.x == 0)
    *out = sum;
}

void sum(const float *in, int n, float *partial, float *out, int blocks) {
  total<<<blocks, Threads>>>(in, n, partial, out);
}
