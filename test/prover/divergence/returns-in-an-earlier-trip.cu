//pass
//--blockDim=8 --gridDim=1
// The `return` follows the barrier in the text, but comes before the trips that the thread misses.
__global__ void kernel(int n) {
  for (int i = 0; i < n; i++) {
    __syncthreads();
    if (threadIdx.x == i)
      return;
  }
}
