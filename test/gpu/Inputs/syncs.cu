//pass
//--blockDim=64 --gridDim=4 --arch=sm_90
// A value passes through each kind of sync in turn.
#include <cooperative_groups.h>
#include <cuda_awbarrier_primitives.h>
#include <cuda_pipeline_primitives.h>
namespace cg = cooperative_groups;

__global__ void __cluster_dims__(2, 1, 1) relay(const int *in, int *across, int *out) {
  __shared__ int copied[64], named[32], phased[64], remote[64];
  __shared__ __mbarrier_t full;
  const int t = threadIdx.x, i = blockIdx.x * 64 + t;
  if (t == 0) __mbarrier_init(&full, 64);
  __syncthreads();

  __pipeline_memcpy_async(&copied[t], &in[i], 4);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncwarp();
  int value = copied[t ^ 1];

  if (t < 32) {
    named[t] = value;
    asm volatile("bar.arrive 1, 64;" ::: "memory");
  } else {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    value += named[t - 32];
  }

  phased[t] = value;
  auto token = __mbarrier_arrive(&full);
  while (!__mbarrier_test_wait(&full, token)) {}
  remote[t] = phased[63 - t];

  cg::cluster_group cluster = cg::this_cluster();
  cluster.sync();
  across[i] = cluster.map_shared_rank(remote, 1 - cluster.block_rank())[t];
  cg::this_grid().sync();
  out[i] = across[255 - i];
}
