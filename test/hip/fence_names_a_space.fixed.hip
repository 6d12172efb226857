//pass
//--arch=gfx90a
// The fences cover shared memory.
#include <hip/hip_runtime.h>

__global__ void k(int* out) {
  __shared__ int s[128];
  s[threadIdx.x] = threadIdx.x;
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local");
  out[threadIdx.x] = s[threadIdx.x ^ 64];
}

void run(int* out) { k<<<1, 128>>>(out); }
