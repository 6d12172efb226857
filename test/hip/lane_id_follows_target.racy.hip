//xfail:RACE
//--arch=gfx1100
// With 32 lanes, two threads of the block have each lane number.
#include <hip/hip_runtime.h>

__global__ void k(int* out) {
  out[__builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0))] = threadIdx.x; // conflict
}

void run(int* out) { k<<<1, 64>>>(out); }
