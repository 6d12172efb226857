//xfail:RACE
//--arch=gfx90a
// A tile of one wavefront does not hold the partner.
#include <hip/hip_runtime.h>
#include <hip/hip_cooperative_groups.h>
namespace cg = cooperative_groups;

__device__ int from_partner(cg::thread_group group, int* s, int distance) {
  s[threadIdx.x] = threadIdx.x; // conflict
  group.sync();
  return s[threadIdx.x ^ distance]; // conflict
}

__global__ void k(int* out) {
  __shared__ int s[128];
  out[threadIdx.x] = from_partner(cg::tiled_partition(cg::this_thread_block(), 64), s, 64);
}

void run(int* out) { k<<<1, 128>>>(out); }
