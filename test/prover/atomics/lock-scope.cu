// RUN: %verdicts %s --blockDim=64 --gridDim=2
// Thread 0 of each block holds the lock for thread 32 of the other. The fences of the lock must
// cover the two holders, wherever the threads that they serve are.
#include <cuda/atomic>
using Cell = cuda::atomic_ref<int, cuda::thread_scope_device>;

template <bool Wide> __device__ void fence() { Wide ? __threadfence() : __threadfence_block(); }

template <bool Wide> __device__ void serve(int *lock, int *go, int *done, int *data) {
  if (threadIdx.x == 0) {
    while (atomicCAS(lock, 0, 1) != 0) {
    }
    fence<Wide>();
    Cell(go[blockIdx.x]).store(1, cuda::memory_order_release);
    while (Cell(done[blockIdx.x]).load(cuda::memory_order_acquire) == 0) {
    }
    fence<Wide>();
    atomicExch(lock, 0);
  } else if (threadIdx.x == 32) {
    while (Cell(go[1 - blockIdx.x]).load(cuda::memory_order_acquire) == 0) {
    }
    *data += 1;
    Cell(done[1 - blockIdx.x]).store(1, cuda::memory_order_release);
  }
}

// defect
__global__ void narrow(int *lock, int *go, int *done, int *data) {
  serve<false>(lock, go, done, data);
}
