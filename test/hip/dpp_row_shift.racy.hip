//xfail:RACE
//--arch=gfx90a
// The first lane of a row has no source and keeps its own index, which its neighbour gets too.
#include <hip/hip_runtime.h>

__global__ void k(int* out) {
  int t = threadIdx.x;
  out[__builtin_amdgcn_update_dpp(t, t, 0x111 /* row_shr:1 */, 0xf, 0xf, false)] = t; // conflict
}

void run(int* out) { k<<<1, 64>>>(out); }
