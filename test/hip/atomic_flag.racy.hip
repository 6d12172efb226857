//xfail:RACE
//--arch=gfx90a
// A relaxed store publishes nothing.
#include <hip/hip_runtime.h>

__global__ void k(int* out, int* flag) {
  if (blockIdx.x == 0) {
    out[0] = 1; // conflict
    __hip_atomic_store(flag, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
  } else {
    while (__hip_atomic_load(flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT) != 1) {}
    out[1] = out[0]; // conflict
  }
}

void run(int* out) {
  int* flag;
  hipMalloc(&flag, sizeof(int));
  hipMemset(flag, 0, sizeof(int));
  k<<<2, 1>>>(out, flag);
}
