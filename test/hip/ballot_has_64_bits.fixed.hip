//pass
//--arch=gfx90a
// Each voting lane counts the voters below it.
#include <hip/hip_runtime.h>

__global__ void k(int* out) {
  unsigned long long voters = __ballot(threadIdx.x % 2 == 0);
  int slot = __popcll(voters & ((1ull << __lane_id()) - 1));
  if (threadIdx.x % 2 == 0) out[slot] = threadIdx.x;
}

void run(int* out) { k<<<1, 64>>>(out); }
