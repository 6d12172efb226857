//pass
//--arch=gfx90a
// HIP has `atomicMax` for floats.
#include <hip/hip_runtime.h>

__global__ void k(const float* in, float* out) {
  atomicMax(out, in[threadIdx.x]);
}

void run(const float* in, float* out) { k<<<1, 64>>>(in, out); }
