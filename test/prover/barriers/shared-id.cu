// RUN: %exits 3 gpurace %s --blockDim=64 --gridDim=1 --confirm=none | FileCheck %s
// The other warp comes to the same barrier with another count, which PTX leaves undefined.

__global__ void beside_syncthreads(int *out) {
  __shared__ int cell[64];
  if (threadIdx.x < 32) {
    cell[threadIdx.x] = 1;
    // CHECK: :[[@LINE+1]]:{{.*}} a named barrier whose id a barrier of the whole block also uses
    asm volatile("bar.sync 0, 32;");
    out[threadIdx.x] = cell[threadIdx.x ^ 1];
  }
  __syncthreads();
}

__global__ void arrives_twice() {
  // CHECK: :[[@LINE+1]]:{{.*}} whose id
  asm volatile("bar.arrive 0, 64;");
  __syncthreads();
}

__global__ void in_next_round(int rounds) {
  for (int round = 0; round < rounds; ++round) {
    asm volatile("bar.sync 3;");
    if (threadIdx.x >= 32)
      // CHECK: :[[@LINE+1]]:{{.*}} whose id
      asm volatile("bar.sync 3, 32;");
  }
}
// CHECK-NOT: verified
