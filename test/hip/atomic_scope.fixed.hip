//pass
//--arch=gfx90a
// Agent scope covers all blocks.
#include <hip/hip_runtime.h>

__global__ void k(int* out) {
  __hip_atomic_fetch_add(out, 1, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

void run(int* out) { k<<<2, 64>>>(out); }
