//xfail:RACE
//--arch=gfx90a
// The rows of the wavefronts are only 32 apart.
#include <hip/hip_runtime.h>

__global__ void k(int* out) {
  int wave = __builtin_amdgcn_readfirstlane(threadIdx.x / 64);
  out[wave * 32 + __lane_id()] = threadIdx.x; // conflict
}

void run(int* out) { k<<<1, 256>>>(out); }
