// Another block's memory is shared for the cluster, but not for the block.
// RUN: not gpurace --arch=sm_90 --blockDim=32 --gridDim=2 %s | FileCheck %s
// CHECK: 2 kernels: 2 with possible defects

__device__ void *neighbour() {
  __shared__ int cell;
  return __cluster_map_shared_rank(&cell, blockIdx.x ^ 1);
}

__global__ void __cluster_dims__(2) races(int *out) {
  void *cell = neighbour();
  if (__isClusterShared(cell) && !__isShared(cell))
    out[0] = threadIdx.x;
}

__global__ void __cluster_dims__(2) does_not(int *out) {
  if (__isShared(neighbour()))
    out[0] = threadIdx.x;
}
