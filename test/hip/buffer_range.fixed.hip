//pass
//--arch=gfx90a
// The stores past the row are out of range, and so are dropped.
#include <hip/hip_runtime.h>

__global__ void k(int* out) {
  auto row = __builtin_amdgcn_make_buffer_rsrc(out + 48 * blockIdx.x, 0, 48 * 4, 0x00020000);
  __builtin_amdgcn_raw_buffer_store_b32(threadIdx.x, row, threadIdx.x * 4, 0, 0);
}

void run(int* out) { k<<<2, 64>>>(out); }
