//xfail:RACE
//--arch=gfx90a
// The buffer reaches into the next block's row.
#include <hip/hip_runtime.h>

__global__ void k(int* out) {
  auto row = __builtin_amdgcn_make_buffer_rsrc(out + 48 * blockIdx.x, 0, 64 * 4, 0x00020000);
  __builtin_amdgcn_raw_buffer_store_b32(threadIdx.x, row, threadIdx.x * 4, 0, 0); // conflict
}

void run(int* out) { k<<<2, 64>>>(out); }
