// Averages each element with its right neighbour. A barrier is missing.
__global__ void blur(const float *in, float *out) {
  __shared__ float tile[1024];
  const int t = threadIdx.x;
  const int i = blockIdx.x * blockDim.x + t;

  tile[t] = in[i];
  if (t + 1 < blockDim.x)
    out[i] = 0.5f * (tile[t] + tile[t + 1]);
}
