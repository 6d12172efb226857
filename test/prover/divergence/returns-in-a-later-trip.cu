//xfail:BARRIER_DIVERGENCE
//--blockDim=8 --gridDim=1
// Thread 0 skips the barrier in the first trip, and returns only in the second.
__global__ void kernel(int n) {
  for (int i = 0; i < n + 2; i++) {
    if (threadIdx.x == 0 && i == 1)
      return;
    if (threadIdx.x > 0 && n > 0)
      __syncthreads(); // conflict
  }
}
