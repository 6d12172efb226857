// RUN: %verdicts %s --blockDim=32 --gridDim=4 --arch=sm_90
// Another block's shared memory exists only while that block runs.
#include <cooperative_groups.h>
namespace cg = cooperative_groups;
#define T threadIdx.x
#define PAIR __cluster_dims__(2, 1, 1)

__device__ int *of_peer(int *own) {
  return cg::this_cluster().map_shared_rank(own, cg::this_cluster().block_rank() ^ 1);
}

// verified
__global__ void PAIR relaxed_start(int *out) {
  __shared__ int s[32];
  __cluster_barrier_arrive_relaxed();
  __cluster_barrier_wait();
  of_peer(s)[T] = 1;
  cg::this_cluster().sync();
}
__global__ void PAIR own_block(int *out) {
  __shared__ int s[32];
  cg::this_cluster().map_shared_rank(s, cg::this_cluster().block_rank())[T] = 1;
}
__global__ void PAIR in_rounds(int *out, int n) {
  __shared__ int s[32];
  for (int i = 0; i < n; ++i) {
    s[T] = i;
    cg::this_cluster().sync();
    out[blockIdx.x * 32 + T] += of_peer(s)[T];
    cg::this_cluster().sync();
  }
}

// defect
__global__ void PAIR may_have_exited(int *out) {
  __shared__ int s[32];
  s[T] = T;
  cg::this_cluster().sync();
  out[blockIdx.x * 32 + T] = of_peer(s)[T];
}
__global__ void PAIR last_round(int *out, int n) {
  __shared__ int s[32];
  s[T] = T;
  for (int i = 0; i < n; ++i) {
    cg::this_cluster().sync();
    out[blockIdx.x * 32 + T] += of_peer(s)[T];
  }
}
__global__ void PAIR only_arrived(int *out) {
  __shared__ int s[32];
  __cluster_barrier_arrive();
  of_peer(s)[T] = 1;
  __cluster_barrier_wait();
  cg::this_cluster().sync();
}

// defect: the reader's fence does not reach the block that wrote.
__global__ void PAIR turn_of_a_peer(int *data, int *out) {
  __shared__ int turn;
  if (T == 0)
    turn = 0;
  cg::this_cluster().sync();
  if (blockIdx.x == 0) {
    while (atomicAdd(&turn, 0) != T) {}
    __threadfence();
    *data += 1;
    __threadfence();
    atomicExch(&turn, T + 1);
  } else if (blockIdx.x == 1 && T == 0) {
    while (atomicAdd(of_peer(&turn), 0) != 32) {}
    __threadfence_block();
    *out = *data;
  }
  cg::this_cluster().sync();
}

// possible: the write may land after the peer has seen the arrival and exited.
__global__ void PAIR relaxed_end() {
  __shared__ int s[32];
  cg::this_cluster().sync();
  of_peer(s)[T] = 1;
  __cluster_barrier_arrive_relaxed();
  __cluster_barrier_wait();
}
