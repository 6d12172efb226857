// RUN: %exits 1 gpurace %s --arch=sm_90a --blockDim=64 --gridDim=1 --repairs=0 | FileCheck %s
// RUN: %exits 1 gpurace %s --arch=sm_90a --blockDim=64 --gridDim=1 --repairs=0 --kernel=crossed | FileCheck %s --check-prefix=CROSSED
#include "Inputs/hopper.h"

__global__ void too_few_bytes(const float *in) {
  __shared__ alignas(16) float a[64];
  __shared__ uint64_t bar;
  if (T == 0)
    init(&bar, 1), expect(&bar, 256), load(a, in, 128, &bar);
  __syncthreads();
  wait(&bar, 0);
}
// CHECK-DAG: error: deadlock on 'bar' in kernel 'too_few_bytes'
// CHECK-DAG: phase 0 expects 256 bytes, and 128 are sent

__global__ void crossed() {
  __shared__ uint64_t bar[2];
  if (T < 2)
    init(&bar[T], 1);
  __syncthreads();
  if (T == 0)
    wait(&bar[0], 0), arrive(&bar[1]);
  if (T == 32)
    wait(&bar[1], 0), arrive(&bar[0]);
}
// CROSSED: error: deadlock{{.*}} in kernel 'crossed'

__global__ void crossed_named() {
  if (T < 32)
    named_sync(1, 64), named_sync(2, 64);
  else
    named_sync(2, 64), named_sync(1, 64);
}
// CHECK-DAG: error: deadlock{{.*}} in kernel 'crossed_named'

__global__ void behind_a_warp_sync() {
  __shared__ uint64_t bar;
  if (T == 0)
    init(&bar, 1);
  __syncthreads();
  if (T != 0)
    __syncwarp();
  if (T == 1)
    arrive(&bar);
  wait(&bar, 0);
  if (T == 0)
    __syncwarp();
}
// CHECK-DAG: error: {{.*}} in kernel 'behind_a_warp_sync'

__global__ void waits_before_it_exits() {
  __shared__ uint64_t bar;
  if (T == 0)
    init(&bar, 1);
  __syncthreads();
  if (T == 0) {
    wait(&bar, 0);
    return;
  }
  named_sync(1, 64);
  if (T == 32)
    arrive(&bar);
}
// CHECK-DAG: error: {{.*}} in kernel 'waits_before_it_exits'
// CHECK: 5 kernels: 5 with defects
