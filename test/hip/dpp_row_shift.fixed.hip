//pass
//--arch=gfx90a
// A rotation gives each index to one lane.
#include <hip/hip_runtime.h>

__global__ void k(int* out) {
  int t = threadIdx.x;
  out[__builtin_amdgcn_update_dpp(t, t, 0x121 /* row_ror:1 */, 0xf, 0xf, false)] = t;
}

void run(int* out) { k<<<1, 64>>>(out); }
