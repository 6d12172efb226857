// Every block must draw its ticket, and no run has the steps for the sums before that.
// RUN: rm -rf %t && %exits 1 gpurace %s --blockDim=64 --gridDim=8 --repairs=0 --emit-repro=%t \
// RUN:   | FileCheck %s
// RUN: %exits 1 gpurace %s --blockDim=64 --gridDim=8 --repairs=0 --format=html | grep -q partial
// RUN: gpurace %s --blockDim=64 --gridDim=8 -DFENCE='__threadfence()'
// CHECK: error: read-write race on 'partial[
// CHECK-DAG: confirmed by a run on the CPU
// CHECK-DAG: the launch is too long to find all the memory that it needs
#ifndef FENCE
#define FENCE
#endif
__device__ unsigned drawn;

__global__ void total(const float *in, float *partial, float *out) {
  float sum = 0;
  for (int i = blockIdx.x * 64 + threadIdx.x; i < 1 << 28; i += 512)
    sum += in[i];
  if (threadIdx.x != 0)
    return;
  partial[blockIdx.x] = sum;
  FENCE;
  if (atomicAdd(&drawn, 1) != 7)
    return;
  FENCE;
  for (int b = 0; b < 8; ++b)
    *out += partial[b];
}
