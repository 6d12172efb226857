// RUN: gpurace %s --blockDim=64 --dump-smt 2>&1 | FileCheck %s
// CHECK: ; tier {{ranges|arithmetic|cases}}
// CHECK-NEXT: (push 1)
// CHECK: (set-info :status unsat)
// CHECK: (check-sat)
// CHECK: 1 verified
//
// With the tiers before it switched off, Z3 settles the same queries.
// RUN: gpurace %s --blockDim=64 --time-report --no-tier=ranges --no-tier=arithmetic \
// RUN:   --no-tier=cases 2>&1 | grep " z3$"
// RUN: %exits 2 gpurace %s --no-tier=oracle
__global__ void pairs(int *a) {
  a[2 * (blockIdx.x * 64 + threadIdx.x)] = 1;
}
