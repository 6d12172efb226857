// RUN: %needed %s --blockDim=64 --arch=sm_90
#include <cooperative_groups.h>
namespace cg = cooperative_groups;

__global__ void __cluster_dims__(2, 1, 1) swap(int *out, int rounds) {
  __shared__ int cell[64];
  cg::cluster_group cluster = cg::this_cluster();
  const int *peer = cluster.map_shared_rank(cell, cluster.block_rank() ^ 1);
  int v = blockIdx.x;
  for (int round = 0; round < rounds; ++round) {
    cell[threadIdx.x] = v;
    cluster.sync(); // Needed
    v += peer[threadIdx.x];
    cluster.sync(); // Needed
  }
  out[blockIdx.x * 64 + threadIdx.x] = v;
}

__global__ void __cluster_dims__(4, 1, 1) histogram(const unsigned *in, int *out) {
  __shared__ int bins[64];
  cg::cluster_group cluster = cg::this_cluster();
  bins[threadIdx.x] = 0;
  cluster.sync(); // Needed
  unsigned bin = in[blockIdx.x * 64 + threadIdx.x] % 256;
  atomicAdd(cluster.map_shared_rank(bins, bin / 64) + bin % 64, 1);
  cluster.sync(); // Needed
  out[blockIdx.x * 64 + threadIdx.x] = bins[threadIdx.x];
}
