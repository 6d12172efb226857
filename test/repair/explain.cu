// DEFINE: %{explain} = gpurace --blockDim=64 --gridDim=1 --explain-barrier=%s
__global__ void k(int *out) {
  __shared__ int s[64];
  s[threadIdx.x] = 1;
  __syncthreads();
  out[threadIdx.x] = s[63 - threadIdx.x];
  __syncthreads();
}
// RUN: %exits 0 %{explain}:5 | FileCheck %s
// CHECK: explain.cu:5:3: note: this barrier is needed
// CHECK: explain.cu:6:22: error: read-write race
// CHECK: explain.cu:4:3: note: written by
// CHECK: explain.cu:5:3: note: this barrier prevents the defect above
// RUN: %exits 0 %{explain}:7 | grep "explain.cu:7:3: note: every kernel .* verifies without"
// RUN: %exits 3 %{explain}:5 --confirm=none | grep "note: .* so it may be needed"
// RUN: %exits 2 %{explain}:6 | grep "explain.cu:6: error: no statement on this line is a barrier"
// RUN: %exits 2 %{explain}:5 --only-divergence 2>&1 | grep "needs the default checks"
