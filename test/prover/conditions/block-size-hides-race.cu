// Half of an array's length, or a count of items, is no block size that excuses a missing barrier.
// RUN: %exits 1 gpurace %s | FileCheck %s
// CHECK: 'pairs' is free of races only if blockDim.x == 64
// CHECK: 4 kernels: 1 conditional, 3 with defects
__global__ void reverse(int *d) {
  __shared__ int s[64];
  const int t = threadIdx.x;
  s[t] = d[t];
  d[t] = s[63 - t];
}

__global__ void reduce(const float *in, float *out) {
  __shared__ float s[256];
  const int t = threadIdx.x;
  s[t] = in[blockIdx.x * 256 + t];
  for (int d = 128; d > 0; d /= 2) {
    if (t < d)
      s[t] += s[t + d];
    __syncthreads();
  }
  if (t == 0)
    out[blockIdx.x] = s[0];
}

template <int Block, int Items> __global__ void rotate(const float *in, float *out) {
  __shared__ float s[Block];
  const int t = threadIdx.x;
  s[t] = in[t];
  __syncwarp();
  out[t] = s[(t + 1) % blockDim.x];
}
template __global__ void rotate<256, 4>(const float *, float *);

__global__ void pairs(const float *in, float *out) {
  __shared__ float s[128];
  const int t = threadIdx.x;
  s[t] = in[t];
  s[t + 64] = 0;
  __syncthreads();
  out[t] = s[127 - t];
}
