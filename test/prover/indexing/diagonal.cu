// An index that steps by a row and a cell splits by radix like any other, without Z3.
// RUN: gpurace %s --blockDim=256 --time-report 2>&1 | FileCheck %s
// CHECK: Queries, by what settled them
// CHECK-NOT: z3
__global__ void below(float *a) {
  const int column = blockIdx.x * 256 + threadIdx.x;
  for (int row = column; row < 1024; ++row)
    a[row * 1024 + column] = column;
}
