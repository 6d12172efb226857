// RUN: %verdicts %s --arch=sm_90a --blockDim=64 --gridDim=2
#include <cooperative_groups.h>

#include "Inputs/hopper.h"

// verified: the first poll only saves the loop
__global__ void peek(const float *in, float *out) {
  __shared__ alignas(16) float a[64];
  __shared__ uint64_t bar;
  if (T == 0)
    init(&bar, 1), expect(&bar, 256), load(a, in, 256, &bar);
  __syncthreads();
  if (!poll(&bar, 0))
    wait(&bar, 0);
  out[blockIdx.x * 64 + T] = a[T];
}

// unknown: it succeeds while the phase before is still open
__global__ void peek_too_early(const float *in, float *out) {
  __shared__ alignas(16) float a[64];
  __shared__ uint64_t bar;
  if (T == 0)
    init(&bar, 1), arrive(&bar);
  __syncthreads();
  const bool ready = poll(&bar, 1);
  wait(&bar, 0);
  __syncthreads();
  if (T == 0)
    expect(&bar, 256), load(a, in, 256, &bar);
  if (!ready)
    wait(&bar, 1);
  out[blockIdx.x * 64 + T] = a[T];
}

// unknown: a block's named barrier does not hold back the other block
__global__ void __cluster_dims__(2, 1, 1) peer_runs_ahead(float *out) {
  __shared__ uint64_t bar;
  __shared__ float d[4];
  if (T == 0)
    init(&bar, 3);
  cluster_sync();
  for (int i = 0; i < 4; ++i) {
    if (T == 32 && rank() == 0)
      d[i] = i, arrive(&bar);
    if (T == 0)
      arrive_in(&bar, 0);
    if (T == 0 && rank() == 0)
      wait(&bar, i & 1), out[i] = d[i];
    named_sync(1, 64);
  }
  cluster_sync();
}

// possible: the fence covers only the block's own memory
__global__ void __cluster_dims__(2, 1, 1) narrow_fence(float *out) {
  __shared__ alignas(16) float a[64];
  cluster_sync();
  cooperative_groups::this_cluster().map_shared_rank(a, rank() ^ 1)[T] = T;
  ASM("fence.proxy.async.shared::cta;" ::);
  cluster_sync();
  if (T == 0)
    store(out + 64 * rank(), a, 256), drain();
}

// defect: the data decide how many copies are made
__global__ void copies_by_data(const float *in, const int *more, float *out) {
  __shared__ alignas(16) float a[64];
  __shared__ uint64_t bar;
  if (T == 0) {
    init(&bar, 1), expect(&bar, 256);
    for (int i = 0; i < 16 && (i < 15 || more[i]); ++i)
      load(a + 4 * i, in, more[0] == 12345 ? 0 : 16, &bar);
  }
  __syncthreads();
  wait(&bar, 0);
}

// unknown
__global__ void blackwell() { ASM("tcgen05.fence::before_thread_sync;" ::); }
