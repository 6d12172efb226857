//xfail:RACE
//--blockDim=32 --gridDim=2000000
__global__ void wrap(int *out) {
  if (threadIdx.x == 3 && blockIdx.x % 1000000 == 7) out[blockIdx.x % 1000000] = blockIdx.x;
}
