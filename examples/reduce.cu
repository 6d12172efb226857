// Each block adds up its part of an array. The tree works for any block size up to 1024.
__global__ void reduce(const float *in, float *sums, int n) {
  __shared__ float partial[1024];
  const int t = threadIdx.x;

  float sum = 0;
  for (int i = blockIdx.x * blockDim.x + t; i < n; i += gridDim.x * blockDim.x)
    sum += in[i];
  partial[t] = sum;
  __syncthreads();

  for (int half = 512; half > 0; half /= 2) {
    if (t < half && t + half < blockDim.x)
      partial[t] += partial[t + half];
    __syncthreads();
  }
  if (t == 0)
    sums[blockIdx.x] = partial[0];
}
