//xfail:RACE
//--arch=gfx90a
// The fences cover global memory only.
#include <hip/hip_runtime.h>

__global__ void k(int* out) {
  __shared__ int s[128];
  s[threadIdx.x] = threadIdx.x; // conflict
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "global");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "global");
  out[threadIdx.x] = s[threadIdx.x ^ 64]; // conflict
}

void run(int* out) { k<<<1, 128>>>(out); }
