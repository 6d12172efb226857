// A host value is converted to the parameter's type: a mask or a sentinel is no size that must fit.
// RUN: %exits 1 gpurace %s | FileCheck %s
// CHECK: 5 kernels: 1 verified, 4 with defects
__global__ void masked(int *o, unsigned m) { o[threadIdx.x & m] = threadIdx.x; }
void complement(int *o, unsigned x) { masked<<<1, 64>>>(o, ~x); }

__global__ void sentinel(int *o, unsigned last) {
  if (last == ~0u)
    o[0] = threadIdx.x;
}
void lessOne(int *o, unsigned n) { sentinel<<<1, 64>>>(o, n - 1); }

__global__ void negative(int *o, int k) {
  if (k < 0)
    o[0] = threadIdx.x;
}
void fromUnsigned(int *o, unsigned n) { negative<<<1, 64>>>(o, n); }

__global__ void topBit(int *o, unsigned long m) {
  if (m >> 63)
    o[0] = threadIdx.x;
}
void wide(int *o, unsigned long m) { topBit<<<1, 64>>>(o, m); }

__global__ void guarded(int *o, int n) {
  const int i = blockIdx.x * 64 + threadIdx.x;
  if (i < n)
    o[i] = i;
}
void narrowed(int *o, unsigned long n) { guarded<<<(n + 63) / 64, 64>>>(o, n); }
