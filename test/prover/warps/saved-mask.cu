// A saved __activemask() no longer names the lanes that meet once a branch or a loop parts them.
// RUN: %exits 3 gpurace %s --blockDim=64 --gridDim=1 --repairs=0 | FileCheck %s
// CHECK: 4 kernels: 1 verified, 3 with possible defects
#include <cooperative_groups.h>
namespace cg = cooperative_groups;
#define T threadIdx.x
__global__ void tail(int *o, int n) {
  unsigned m = __activemask();
  for (int i = T; i < n; i += 64) {
    o[i] = 1;
    __syncwarp(m);
  }
}
__global__ void branch(int *o) {
  unsigned m = __activemask();
  if (T % 32 < 16)
    __syncwarp(m);
  __syncthreads();
}
__global__ void leader(int *o) {
  auto g = cg::coalesced_threads();
  if (g.thread_rank() == 0) {
    o[T] = 1;
    g.sync();
  }
}
__global__ void together(int *o) {
  auto g = cg::coalesced_threads();
  if (g.thread_rank() == 0)
    o[T] = 1;
  g.sync();
}
