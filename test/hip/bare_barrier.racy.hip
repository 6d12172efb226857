//xfail:RACE
//--arch=gfx90a
// `s_barrier` alone orders no memory.
#include <hip/hip_runtime.h>

__global__ void k(int* out) {
  __shared__ int s[128];
  s[threadIdx.x] = threadIdx.x; // conflict
  __builtin_amdgcn_s_barrier();
  out[threadIdx.x] = s[threadIdx.x ^ 64]; // conflict
}

void run(int* out) { k<<<1, 128>>>(out); }
