//xfail:RACE
//--arch=gfx90a
// The upper half of the ballot is cut off, so the upper lanes share one slot.
#include <hip/hip_runtime.h>

__global__ void k(int* out) {
  unsigned voters = __ballot(threadIdx.x % 2 == 0);
  int slot = __popcll(voters & ((1ull << __lane_id()) - 1));
  if (threadIdx.x % 2 == 0) out[slot] = threadIdx.x; // conflict
}

void run(int* out) { k<<<1, 64>>>(out); }
