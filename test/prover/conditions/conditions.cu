// RUN: gpurace %s | FileCheck %s
// Each printed line, once it is in the kernel, leaves nothing to warn of.
// RUN: gpurace %s -DSTATED --fail-on=warning | FileCheck %s --check-prefix=STATED
// STATED: 5 kernels: 5 verified
#include <cassert>
#ifdef STATED
#define STATE(holds) assert(holds)
#else
#define STATE(holds)
#endif

// CHECK-DAG: 'rows' is free of races only if ld >= n [conditional]
__global__ void rows(float *out, int n, int ld) {
  STATE(ld >= n);
  for (int c = threadIdx.x; c < n; c += blockDim.x)
    out[blockIdx.x * ld + c] = c;
}

// CHECK-DAG: 'planes' is free of races only if nonoverlapping(w, s2, {{.*}}, s1, h) [conditional]
__global__ void planes(float *out, int w, int h, int s1, int s2) {
  STATE(w > 0 && h > 0 && s1 >= w && s2 >= h * s1);
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i % w + i / w % h * s1 + i / (w * h) * s2] = i;
}

// CHECK-DAG: 'halves' is free of races only if dims % 2 == 0 [conditional]
// CHECK-DAG: 'halves' is free of races only if width >= {{.*}}dims{{.*}} [conditional]
__global__ void halves(float *out, int width, int dims) {
  assert(width % 2 == 0);
  STATE(dims % 2 == 0 && width >= dims);
  const int i = 2 * threadIdx.x, row = blockIdx.x;
  if (i >= dims)
    return;
  out[row * width + i / 2] = 1;
  out[row * width + i / 2 + dims / 2] = 2;
}

// CHECK-DAG: 'blocks' is free of races only if step >= 34 [conditional]
__global__ void blocks(char *out, int step) {
  STATE(step >= 34);
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i * step] = 1;
  for (int j = 0; j < 32; ++j)
    out[i * step + 2 + j] = j;
}

// CHECK-DAG: 'scatter' is free of races only if distinct(where) [conditional]
__global__ void scatter(float *out, const int *where) {
#ifdef STATED
  // gpurace: assume distinct(where)
#endif
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[where[i]] = i;
}
