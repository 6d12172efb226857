// RUN: %needed %s --blockDim=64
#include <cuda/atomic>
#include <cuda/semaphore>
using Cell = cuda::atomic_ref<int, cuda::thread_scope_device>;

__global__ void try_in_loop(int *lock, float *sum) {
  for (bool done = false; !done;)
    if (atomicCAS(lock, 0, 1) == 0) {
      __threadfence(); // Needed
      *sum += threadIdx.x;
      __threadfence(); // Needed
      atomicExch(lock, 0);
      done = true;
    }
}

__global__ void block_holds(int *lock, float *sums, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    if (threadIdx.x == 0) {
      while (atomicExch(lock, 1) != 0) {} // Needed
      __threadfence();                    // Needed
    }
    __syncthreads(); // Needed
    sums[threadIdx.x] += blockIdx.x;
    __syncthreads(); // Needed
    if (threadIdx.x == 0) {
      __threadfence(); // Needed
      atomicExch(lock, 0);
    }
  }
}

__global__ void standard_lock(int *lock, float *sum) {
  Cell cell(*lock);
  for (int free = 0; !cell.compare_exchange_weak(free, 1, cuda::memory_order_acquire); free = 0) {} // Needed
  *sum += threadIdx.x;
  cell.store(0, cuda::memory_order_release);
}

__global__ void shared_lock(float *out) {
  __shared__ int lock;
  __shared__ float sum;
  if (threadIdx.x == 0)
    sum = lock = 0;
  __syncthreads(); // Needed
  while (atomicCAS_block(&lock, 0, 1) != 0) {}
  __threadfence_block(); // Needed
  sum += threadIdx.x;
  __threadfence_block(); // Needed
  atomicExch_block(&lock, 0);
  __syncthreads(); // Needed
  out[blockIdx.x * 64 + threadIdx.x] = sum;
}

__global__ void ticket_lock(int *next, int *serving, float *sum) {
  if (threadIdx.x != 0)
    return;
  int ticket = atomicAdd(next, 1);
  while (atomicAdd(serving, 0) != ticket) {} // Needed
  __threadfence();                           // Needed
  *sum += blockIdx.x;
  __threadfence(); // Needed
  atomicAdd(serving, 1);
}

__global__ void owner_in_lock(int *locks, float *sums) {
  int bin = threadIdx.x % 8;
  while (atomicCAS(&locks[bin], 0, threadIdx.x + 1) != 0) {} // Needed
  __threadfence();                                           // Needed
  sums[bin] += threadIdx.x;
  __threadfence(); // Needed
  atomicExch(&locks[bin], 0);
}

__device__ cuda::binary_semaphore<cuda::thread_scope_device> door{1};

__global__ void semaphore(float *sum) {
  door.acquire(); // Needed
  *sum += threadIdx.x;
  door.release();
}
