// No condition excuses a launch that computes too short a stride, or rounds up without a guard.
// RUN: %exits 1 gpurace %s | FileCheck %s
// CHECK: 'rows<0>' is free of races only if
// CHECK: 5 kernels: 1 conditional, 4 with defects
template <int Copy> __global__ void rows(int *o, int n, int ld) {
  for (int c = threadIdx.x; c < n; c += 64)
    o[blockIdx.x * ld + c] = c;
}
void passedOn(int *o, int n, int ld) { rows<0><<<4, 64>>>(o, n, ld); }
void capped(int *o, int n) { rows<1><<<4, 64>>>(o, n, n < 1024 ? n : 1024); }
void quartered(int *o, int n) { rows<2><<<4, 64>>>(o, n, (n + 3) / 4); }

__global__ void tiles(int *o, int w) {
  const int x = blockIdx.x * 16 + threadIdx.x;
  o[blockIdx.y * w + x] = x;
}
void byRemainder(int *o, int w, int h) { tiles<<<dim3(w / 16 + (w % 16 != 0), h), 16>>>(o, w); }

__global__ void row(int *o, int w) { o[blockIdx.x * w + threadIdx.x] = threadIdx.x; }
void wholeWarps(int *o, int w, int h) { row<<<h, (w + 31) / 32 * 32>>>(o, w); }
