// A ring index that has stopped at a thread's own value does not go round again.
// RUN: %exits 1 gpurace %s --blockDim=64 --gridDim=1 --repairs=0 | FileCheck %s
// CHECK: 2 kernels: 2 with defects
#define T threadIdx.x
__global__ void seek(int *o) {
  int p = 0;
  for (int i = 0; i < 8; i++)
    if (p != (T & 3))
      p = (p + 1) & 3;
  if (p == 0)
    __syncthreads();
}
__global__ void races(int *o, int n) {
  int p = 0;
  for (int i = 0; i < n; i++) {
    if (i == 4 && T < 2)
      o[p + T] = T;
    if (p != 1 - (int)T)
      p = (p + 1) % 4;
  }
}
