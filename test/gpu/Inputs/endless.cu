//pass
//--blockDim=64 --gridDim=2
__global__ void wait_for_host(volatile int *flag) {
  while (*flag != 12345) {}
  __syncthreads();
}
