// RUN: gpurace %s --checks=all --blockDim=64 --gridDim=1 | FileCheck %s --implicit-check-not=overflow
// RUN: %paste %s %t.cu --checks=all --blockDim=64 --gridDim=1

__global__ void capped(int *out, int n) {
  __shared__ int s[256];
  for (int i = threadIdx.x; i < n; i += 64)
    s[i] = i;
}
// CHECK-DAG: kernel 'capped' stays in bounds only if n <= 256

__global__ void labelled(const int *label, int *counts) {
  // gpurace: assume extent(counts) == 10
  atomicAdd(&counts[label[threadIdx.x]], 1);
}
// CHECK-DAG: within(label, 10)

__global__ void neighbours(const int *length, int *out) {
  int list[16];
  for (int i = 0; i < length[threadIdx.x]; ++i)
    list[i] = i;
}
// CHECK-DAG: bounded(length, 16)
// CHECK-DAG: bounds are not checked where the size is not known: 'length'
