//pass
//--blockDim=4 --gridDim=3
// The nearest barrier before the access lies in loops that have ended.
__global__ void kernel() {
  __shared__ int s[4];
  int i = 0;
  do {
    for (int j = 0; j < 2; j++) {
      __syncthreads();
      __threadfence();
    }
  } while (++i < 4);
  atomicOr(&s[0], 1);
}
