// Tensors of an arena that a long loop sets up lie at distances that are not followed. The launches
// are the first round's and the later ones', and not one for each way of choosing the pointers.
// RUN: gpurace %s | FileCheck %s
// CHECK: only if 'out' and 'b' are different buffers
// CHECK: 2 kernels: 2 conditional
#include <cstdlib>

__global__ void add(float *out, const float *a, const float *b, int n) {
  if (threadIdx.x < n)
    out[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
}

int main(int, char **arguments) {
  const int n = atoi(arguments[1]);
  float *arena = nullptr, *out = nullptr, *a = nullptr, *b = nullptr;
  for (int step = 0; step < 1000; ++step) {
    if (!arena) {
      cudaMalloc(&arena, 4 * n * sizeof(float));
      out = arena + n;
      a = out + n;
      b = a + n;
    }
    add<<<1, 256>>>(out, a, b, n);
  }
}
