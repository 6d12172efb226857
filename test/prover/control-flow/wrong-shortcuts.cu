// Each kernel races or diverges in a way that a tempting shortcut would miss.
// RUN: %exits 1 gpurace %s --blockDim=64 --gridDim=1 -v | FileCheck %s --implicit-check-not=verified
// CHECK: 7 kernels:

// The loop's condition never changes, so "it ends" must not mean "it never runs".
__global__ void persistent(volatile int *stop, int *out) {
  __shared__ int s[64];
  while (*stop == 0) {
    s[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = s[63 - threadIdx.x];
  }
}

__global__ void noStep(int *out, int n) {
  for (int i = threadIdx.x; i < n;)
    out[0] = i;
}

__global__ void readsBeforeReturn(int *out) {
  __shared__ int s[64];
  const int t = threadIdx.x;
  if (t < 32) {
    s[t] = 1;
    __syncthreads();
  }
  if (t >= 32) {
    out[t] = s[t - 32];
    return;
  }
}

__global__ void twoBarriers() { asm volatile("bar.sync %0;" ::"r"(threadIdx.x / 32)); }

__global__ void seedIsKept(int *a, int *out) {
  int old = *a;
  for (int i = 0; i < 2; ++i) {
    out[threadIdx.x] = old;
    old = atomicCAS(a, old, old + 1);
  }
}

__global__ void seedOfAnotherCell(int *a, int *b) {
  int old = a[0], assumed;
  do {
    assumed = old;
    old = atomicCAS(b, assumed, assumed + 1);
  } while (old != assumed);
  atomicCAS(a, 0, 1);
}

// Lane 1's first shuffle meets lane 0's first, so the two store different values.
__global__ void shufflesOutOfStep(int *out) {
  const int t = threadIdx.x;
  if (t == 0)
    __shfl_sync(3, 1, 0);
  if (t < 2)
    out[0] = __shfl_sync(3, t + 5, 0);
  if (t == 1)
    __shfl_sync(3, 1, 1);
}
