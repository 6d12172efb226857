// A poll is no ticket: it may come before or after any exchange, so two polls can differ.
// RUN: %exits 1 gpurace %s --blockDim=64 --gridDim=3 --repairs=0 | FileCheck %s
// CHECK-NOT: verified
// CHECK: 5 kernels:
// CHECK-NOT: verified
#define T threadIdx.x
#define B blockIdx.x
// Serial split-K, with the __syncthreads before the release forgotten.
__global__ void splitk(int *o, int *turn) {
  if (T == 0) {
    while (atomicAdd(turn, 0) != B)
      ;
    __threadfence();
  }
  __syncthreads();
  o[T]++;
  if (T == 0) {
    __threadfence();
    atomicExch(turn, B + 1);
  }
}
// Waits for any turn, not for its own.
__global__ void any_turn(int *o, int *turn) {
  if (T == 0) {
    while (atomicOr(turn, 0) == 0 && B)
      ;
    __threadfence();
    o[0]++;
    __threadfence();
    atomicExch(turn, B + 1);
  }
}
// No fence at all.
__global__ void no_fence(int *o, int *turn) {
  if (T == 0 && atomicAdd(turn, 0) == B) {
    o[0] = B;
    atomicExch(turn, B + 1);
  }
}
// Lanes can read different values, so the barrier diverges.
__global__ void diverges(int *stop) {
  if (atomicAdd(stop, 0) == 0) {
    __syncthreads();
    atomicExch(stop, 1);
  }
  int v = atomicAdd(stop, 0);
  if (v)
    __syncthreads();
}
// The last block opens the gate with -1; the others then all write one cell.
__global__ void opened(int *o, int *c) {
  if (T)
    return;
  int t = atomicAdd(c, 1);
  if (t == gridDim.x - 1)
    atomicExch(c, -100);
  else if (t >= 0 && atomicAdd(c, 0) == -100)
    o[0] = B;
}
