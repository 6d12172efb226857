//pass
//--blockDim=64 --gridDim=1
__global__ void shift(const int *in, int *out) {
  __shared__ int tile[64];
  tile[threadIdx.x] = in[threadIdx.x] + threadIdx.x + 1;
  __syncthreads();
  out[threadIdx.x] = tile[63 - threadIdx.x];
}
