//pass
//--arch=gfx90a
// The partner is in the same wavefront.
#include <hip/hip_runtime.h>

__global__ void k(int* out) {
  __shared__ int s[128];
  s[threadIdx.x] = threadIdx.x;
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
  out[threadIdx.x] = s[threadIdx.x ^ 32];
}

void run(int* out) { k<<<1, 128>>>(out); }
