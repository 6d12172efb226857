// An undecided verdict names each limit that was reached, in the text and in JSON.
// RUN: %exits 3 gpurace %s --blockDim=2 --gridDim=1 | FileCheck %s
// RUN: %exits 3 gpurace %s --blockDim=2 --gridDim=1 --format=json | grep -A1 '"limits"' \
// RUN:   | grep "the limit of 3,000,000 steps"
// CHECK: the verdict on 'late' is 'possible'
// CHECK-NEXT: note: the analysis reached the limit of 3,000,000 steps in a run
__global__ void late(unsigned *a) {
  unsigned x = threadIdx.x;
  for (int i = 0; i < 100000000; ++i)
    x = x * x + 1;
  a[x % 8] = threadIdx.x;
}
