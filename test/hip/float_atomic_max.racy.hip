//xfail:RACE
//--arch=gfx90a
// A plain update of the maximum.
#include <hip/hip_runtime.h>

__global__ void k(const float* in, float* out) {
  *out = fmaxf(*out, in[threadIdx.x]); // conflict
}

void run(const float* in, float* out) { k<<<1, 64>>>(in, out); }
