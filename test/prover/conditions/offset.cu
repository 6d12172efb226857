// No condition pins an offset.
// RUN: %exits 1 gpurace %s --blockDim=96 | FileCheck %s
// CHECK: error: read-write race on 'A[
// CHECK: note: with offset = {{-?[1-9][0-9]*}},{{.*}} confirmed by a run on the CPU
__global__ void add(int *A, int offset) {
  const int tid = blockIdx.x * blockDim.x + threadIdx.x;
  A[tid] += A[tid + offset];
}
