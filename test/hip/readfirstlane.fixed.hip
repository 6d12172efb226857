//pass
//--arch=gfx90a
// The number of the wavefront is the same in all its lanes.
#include <hip/hip_runtime.h>

__global__ void k(int* out) {
  int wave = __builtin_amdgcn_readfirstlane(threadIdx.x / 64);
  out[wave * 64 + __lane_id()] = threadIdx.x;
}

void run(int* out) { k<<<1, 256>>>(out); }
