// All lanes hold one sum after a full butterfly, and different ones after a reduction to lane 0.
// RUN: %exits 1 gpurace %s --blockDim=64 --gridDim=1 | FileCheck %s
// CHECK-DAG: warning: {{.*}} in kernel 'everyLane' [same-value-write]
// CHECK-DAG: error: write-write race {{.*}} in kernel 'firstLane'
// CHECK-DAG: 2 kernels: 1 verified, 1 with defects
__global__ void everyLane(float *sums, const float *in) {
  float v = in[threadIdx.x];
  for (int d = 16; d > 0; d /= 2)
    v += __shfl_xor_sync(~0u, v, d);
  sums[threadIdx.x / 32] = v;
}

__global__ void firstLane(float *sums, const float *in) {
  float v = in[threadIdx.x];
  for (int d = 16; d > 0; d /= 2)
    v += __shfl_down_sync(~0u, v, d);
  sums[threadIdx.x / 32] = v;
}
