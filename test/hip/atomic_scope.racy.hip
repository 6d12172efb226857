//xfail:RACE
//--arch=gfx90a
// An atomic of workgroup scope is not atomic for another block.
#include <hip/hip_runtime.h>

__global__ void k(int* out) {
  __hip_atomic_fetch_add(out, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP); // conflict
}

void run(int* out) { k<<<2, 64>>>(out); }
