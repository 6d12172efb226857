//pass
//--arch=gfx90a
// The block is one wavefront.
#include <hip/hip_runtime.h>

__global__ void k(int* out) {
  out[__builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0))] = threadIdx.x;
}

void run(int* out) { k<<<1, 64>>>(out); }
