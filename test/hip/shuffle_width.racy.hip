//xfail:RACE
//--arch=gfx90a
// Segments of 32 lanes: the lanes of a segment get the same index.
#include <hip/hip_runtime.h>

__global__ void k(int* out) {
  int i = __shfl(int(threadIdx.x), 0, 32);
  out[i] = threadIdx.x; // conflict
}

void run(int* out) { k<<<1, 128>>>(out); }
