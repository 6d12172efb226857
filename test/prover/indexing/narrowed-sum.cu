// RUN: not gpurace %s --blockDim=2 --gridDim=1 --repairs=0 | FileCheck %s
// A 64-bit sum of wide gains wraps where it is narrowed: here to -8, when `n` is not 0.
// Adding a size to it does not make it fit.
// CHECK: 2 kernels: 2 with defects
template <bool AddsSize> __global__ void kernel(char *cells, int n) {
  long long sum = 0;
  for (int i = 2; i > 0; i >>= 1)
    for (int j = -2; j * j < 5; j += 1 + (j & 1)) {
      if (j != -1)
        sum += unsigned(j) << 1;
      else if (n)
        break;
    }
  if (n == 1)
    cells[threadIdx.x ? 56 + AddsSize : 64 + int(sum + AddsSize * n)] = threadIdx.x;
}

template __global__ void kernel<false>(char *, int);
template __global__ void kernel<true>(char *, int);
