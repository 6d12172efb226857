// Notes name the real cause, and suggest nothing that cannot help.
// RUN: %exits 1 gpurace %s -v | FileCheck %s --implicit-check-not=syncwarp
#include <cassert>

// CHECK: [[@LINE+1]]:{{.*}} write-write race
__global__ void halves(int *a) { a[threadIdx.x / 2] = threadIdx.x; }

__global__ void repeated(int *a, int n) {
  for (int i = 0; i < n; ++i)
    a[threadIdx.x / 2] = threadIdx.x + i; // CHECK: [[@LINE]]:{{.*}} write-write race
}

// CHECK: skipped 'unlaunched': its launch cannot run
__global__ void unlaunched(int *a) { a[0] = threadIdx.x; }

void launch(int *a, int n) {
  halves<<<1, 32>>>(a);
  repeated<<<1, 32>>>(a, n);
  assert(n > 0 && n < 9);
  // CHECK: [[@LINE+1]]:{{.*}} launched here
  unlaunched<<<1, 2000 + n>>>(a);
}
