//pass
//--arch=gfx90a
// A block that is passed as a `thread_group` still syncs as a block.
#include <hip/hip_runtime.h>
#include <hip/hip_cooperative_groups.h>
namespace cg = cooperative_groups;

__device__ int from_partner(cg::thread_group group, int* s, int distance) {
  s[threadIdx.x] = threadIdx.x;
  group.sync();
  return s[threadIdx.x ^ distance];
}

__global__ void k(int* out) {
  __shared__ int s[128];
  out[threadIdx.x] = from_partner(cg::this_thread_block(), s, 64);
}

void run(int* out) { k<<<1, 128>>>(out); }
