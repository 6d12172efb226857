// RUN: not gpurace %s --arch=sm_90a --blockDim=96 --gridDim=2 --repairs=0 | FileCheck %s
// An mbarrier counts only from its setup to the next write of its bytes.
// CHECK: 5 kernels:
// CHECK-NOT: {{verified|conditional}}
#include "Inputs/hopper.h"

__global__ void by_one_block(const float *in, float *out) {
  __shared__ alignas(16) float a[96];
  __shared__ uint64_t bar;
  const int id = blockIdx.x * 96 + T;
  if (id == 0)
    init(&bar, 1);
  __syncthreads();
  if (T == 0)
    expect(&bar, 384), load(a, in, 384, &bar);
  wait(&bar, 0);
  out[id] = a[T];
}

__global__ void a_stage_short(const float *in, float *out, int n) {
  __shared__ alignas(16) float a[2][96];
  __shared__ uint64_t bar[2];
  for (int s = 0; T == 0 && s < 2 && s < n - 1; ++s)
    init(&bar[s], 1);
  __syncthreads();
  for (int i = 0; i < n; ++i) {
    if (T == 0)
      expect(&bar[i % 2], 384), load(a[i % 2], in, 384, &bar[i % 2]);
    wait(&bar[i % 2], i / 2 & 1);
    out[blockIdx.x * 96 + T] += a[i % 2][T];
    __syncthreads();
  }
}

__global__ void again_in_another_branch(float *out) {
  __shared__ uint64_t bar;
  __shared__ float d[2];
  if (T >= 32) {
    for (int i = 0; i < 2; ++i) {
      named_sync(1, 96);
      if (T == 32)
        d[i] = 1, arrive(&bar);
      if (T == 64)
        wait(&bar, i), out[2 * blockIdx.x + i] = d[i];
      named_sync(2, 96);
    }
  } else {
    if (T == 0)
      init(&bar, 1);
    named_sync(1, 96), named_sync(2, 96);
    if (T == 0)
      init(&bar, 1);
    named_sync(1, 96), named_sync(2, 96);
  }
}

__global__ void overwritten_last_in_the_text(float *out) {
  __shared__ uint64_t bar;
  __shared__ float d;
  if (T == 0)
    init(&bar, 1);
  __syncthreads();
  if (T >= 32) {
    named_sync(1, 96), named_sync(2, 96);
    if (T == 32)
      d = 1, arrive(&bar);
    if (T == 64)
      wait(&bar, 0), out[blockIdx.x] = d;
  }
  if (T < 32) {
    named_sync(1, 96);
    if (T == 0)
      inval(&bar), bar = ~0ull;
    named_sync(2, 96);
  }
}

__global__ void reused_under_a_copy(const int *in) {
  __shared__ alignas(16) int a[64];
  __shared__ uint64_t bar;
  if (T == 0) {
    init(&bar, 1), expect(&bar, 256), load(a, in, 256, &bar);
    inval(&bar), bar = 5;
  }
}
