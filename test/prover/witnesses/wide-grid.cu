// In a small grid each thread loops for too long to be run, so the witness gets a wide one.
// RUN: %exits 1 gpurace %s --blockDim=512 --repairs=0 | FileCheck %s
// CHECK: error: read-write race on 'sums[
// CHECK: gridDim = {{[0-9]{3,}.*}} confirmed by a run on the CPU
__global__ void columns(const float *in, float *out) {
  __shared__ float sums[512];
  float sum = 0;
  for (int row = blockIdx.x; row < 16384; row += gridDim.x)
    sum += in[row * 512 + threadIdx.x];
  sums[threadIdx.x] = sum;
  out[blockIdx.x * 512 + threadIdx.x] = sums[511 - threadIdx.x];
}
