// A halo and a loop over a tile's rows suggest a block. Half a row, and a guard's bound, do not.
// RUN: %exits 1 gpurace %s | FileCheck %s
// CHECK-DAG: 'halo' is free of races only if blockDim.x == 16 && blockDim.y == 16
// CHECK-DAG: 'transpose' is free of races only if blockDim.x == 32 && blockDim.y == 8
// CHECK: 5 kernels: 2 conditional, 3 with defects
__global__ void halo(const float *in, float *out) {
  __shared__ float s[18][18];
  const int x = threadIdx.x, y = threadIdx.y;
  s[y + 1][x + 1] = in[y * 16 + x];
  if (x == 0)
    s[y + 1][0] = 0;
  if (x == 15)
    s[y + 1][17] = 0;
  __syncthreads();
  out[y * 16 + x] = s[y + 1][x] + s[y + 1][x + 2];
}

__global__ void transpose(const float *in, float *out) {
  __shared__ float s[32][33];
  const int x = threadIdx.x, y = threadIdx.y;
  for (int j = 0; j < 32; j += 8)
    s[y + j][x] = in[(y + j) * 32 + x];
  __syncthreads();
  for (int j = 0; j < 32; j += 8)
    out[(y + j) * 32 + x] = s[x][y + j];
}

__global__ void twoRows(const float *in, float *out, int n) {
  __shared__ float s[2][128];
  for (int i = 0; i < n; ++i) {
    s[i & 1][threadIdx.x] = in[i * 128 + threadIdx.x];
    out[threadIdx.x] += s[i & 1][127 - threadIdx.x];
  }
}

__global__ void mirrored(const float *in, float *out) {
  __shared__ float s[256];
  s[threadIdx.x] = in[threadIdx.x];
  const float v = s[255 - threadIdx.x];
  __syncthreads();
  s[255 - threadIdx.x] = v;
  __syncthreads();
  out[threadIdx.x] = s[threadIdx.x];
}

__global__ void table(const float *in, float *out) {
  __shared__ float s[16];
  if (threadIdx.x < 16)
    s[threadIdx.x] = in[threadIdx.x];
  out[threadIdx.x] = s[threadIdx.x % 16];
}
