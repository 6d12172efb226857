//pass
//--arch=gfx90a
// The shuffle swaps the halves of a wavefront, so the indices stay distinct.
#include <hip/hip_runtime.h>

__global__ void k(int* out) {
  int i = __shfl_xor(int(threadIdx.x), 32);
  out[i] = threadIdx.x;
}

void run(int* out) { k<<<1, 128>>>(out); }
