// RUN: %needed %s --blockDim=64
#include <cassert>
#include <cuda/atomic>
using Cell = cuda::atomic_ref<int, cuda::thread_scope_device>;

__global__ void publish(int *flag, float *table, float *out) {
  if (blockIdx.x == 0) {
    table[threadIdx.x] = threadIdx.x;
    __syncthreads(); // Needed
    if (threadIdx.x == 0)
      Cell(*flag).store(1, cuda::memory_order_release);
  } else {
    while (Cell(*flag).load(cuda::memory_order_acquire) == 0) {} // Needed
    out[blockIdx.x * 64 + threadIdx.x] = table[63 - threadIdx.x];
  }
}

__global__ void chained_scan(int *flags, float *sums) {
  if (threadIdx.x != 0)
    return;
  float before = 0;
  if (blockIdx.x > 0) {
    while (atomicAdd(&flags[blockIdx.x - 1], 0) == 0) {} // Needed
    __threadfence();                                     // Needed
    before = sums[blockIdx.x - 1];
  }
  sums[blockIdx.x] += before;
  __threadfence(); // Needed
  atomicExch(&flags[blockIdx.x], 1);
}

// The blocks add to one tile in turn, as the slices of a split product do.
__global__ void in_turn(int *turn, float *tile) {
  if (threadIdx.x == 0)
    for (int seen = -1; seen != blockIdx.x;)
      asm volatile("ld.acquire.gpu.global.b32 %0, [%1];" : "=r"(seen) : "l"(turn) : "memory");
  __syncthreads(); // Needed
  tile[threadIdx.x] += blockIdx.x;
  __syncthreads(); // Needed
  if (threadIdx.x == 0)
    asm volatile("st.release.gpu.global.b32 [%0], %1;" ::"l"(turn), "r"(blockIdx.x + 1) : "memory");
}

__global__ void all_arrive(unsigned *arrived, float *data, float *out) {
  int i = blockIdx.x * 64 + threadIdx.x;
  data[i] = i;
  __syncthreads(); // Needed
  if (threadIdx.x == 0) {
    __threadfence(); // Needed
    atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) < gridDim.x) {} // Needed
    __threadfence();                             // Needed
  }
  __syncthreads(); // Needed
  out[i] = data[gridDim.x * 64 - 1 - i];
}

__device__ unsigned finished = 0;

// Every thread fences for itself, and the counter is put back for the next launch.
__global__ void last_block(volatile float *parts, float *out) {
  __shared__ bool is_last;
  parts[blockIdx.x * 64 + threadIdx.x] = threadIdx.x;
  __threadfence(); // Needed
  __syncthreads(); // Needed
  if (threadIdx.x == 0)
    is_last = atomicInc(&finished, gridDim.x) == gridDim.x - 1;
  __syncthreads(); // Needed
  if (is_last) {
    float sum = 0;
    for (int block = 0; block < gridDim.x; ++block)
      sum += parts[block * 64 + threadIdx.x];
    out[threadIdx.x] = sum;
    if (threadIdx.x == 0)
      finished = 0;
  }
}

__global__ void last_by_vote(unsigned *counts, float *parts, float *out) {
  float *row = parts + blockIdx.y * gridDim.x;
  bool is_last = false;
  if (threadIdx.x == 0) {
    row[blockIdx.x] = blockIdx.x;
    __threadfence(); // Needed
    is_last = atomicAdd(&counts[blockIdx.y], 1) == gridDim.x - 1;
    __threadfence(); // Needed
  }
  if (__syncthreads_or(is_last) && threadIdx.x < gridDim.x)
    atomicAdd(&out[blockIdx.y], row[threadIdx.x]);
}

__global__ void last_of_each_row(unsigned *counts, float *parts, float *out, int rows) {
  for (int row = 0; threadIdx.x == 0 && row < rows; ++row) {
    parts[row * gridDim.x + blockIdx.x] = blockIdx.x;
    __threadfence(); // Needed
    if (atomicAdd(&counts[row], 1) == gridDim.x - 1) {
      __threadfence(); // Needed
      for (int block = 0; block < gridDim.x; ++block)
        out[row] += parts[row * gridDim.x + block];
    }
  }
}

__device__ void meet(unsigned *arrived, unsigned goal) {
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) < goal) {}
    __threadfence();
  }
  __syncthreads();
}

__global__ void barrier_in_rounds(unsigned *arrived, float *data, int rounds) {
  int i = blockIdx.x * 64 + threadIdx.x;
  unsigned goal = 0;
  for (int round = 0; round < rounds; ++round) {
    float v = data[i + 64];
    meet(arrived, goal += gridDim.x); // Needed
    data[i] = v;
    meet(arrived, goal += gridDim.x); // Needed
  }
}

__device__ int remaining = 4;

__global__ void count_down(float *parts, float *out) {
  assert(gridDim.x == 4);
  if (threadIdx.x != 0)
    return;
  parts[blockIdx.x] = blockIdx.x;
  __threadfence(); // Needed
  if (atomicSub(&remaining, 1) == 1) {
    __threadfence(); // Needed
    *out = parts[0] + parts[3];
  }
}

__global__ void last_warp(float *out) {
  __shared__ int done;
  __shared__ float parts[2];
  if (threadIdx.x == 0)
    done = 0;
  __syncthreads(); // Needed
  if (threadIdx.x % 32 != 0)
    return;
  parts[threadIdx.x / 32] = threadIdx.x;
  __threadfence_block(); // Needed
  if (atomicAdd(&done, 1) == 1) {
    __threadfence_block(); // Needed
    out[blockIdx.x] = parts[0] + parts[1];
  }
}

__global__ void last_slice_of_tile(int *counts, float *parts, float *out, unsigned slices) {
  if (threadIdx.x != 0)
    return;
  unsigned tile = blockIdx.x / slices;
  parts[blockIdx.x] = blockIdx.x;
  __threadfence(); // Needed
  if (atomicAdd(&counts[tile], 1) == slices - 1) {
    __threadfence(); // Needed
    out[tile] = parts[tile * slices];
  }
}

__global__ void last_of_column(int *counts, float *parts, float *out) {
  assert(gridDim.x % 8 == 0);
  if (threadIdx.x != 0)
    return;
  unsigned column = blockIdx.x % 8;
  parts[blockIdx.x] = blockIdx.x;
  __threadfence(); // Needed
  if (atomicAdd(&counts[column], 1) == gridDim.x / 8 - 1) {
    __threadfence(); // Needed
    out[column] = parts[column];
  }
}

__global__ void one_block_collects(int *counts, float *parts, float *out) {
  int tile = blockIdx.x / 4, i = blockIdx.x * 64 + threadIdx.x;
  if (blockIdx.x % 4 != 3) {
    parts[i] = i;
    __syncthreads(); // Needed
    if (threadIdx.x == 0)
      Cell(counts[tile]).fetch_add(1, cuda::memory_order_release);
  } else {
    while (Cell(counts[tile]).load(cuda::memory_order_acquire) != 3) {} // Needed
    out[tile * 64 + threadIdx.x] = parts[i - 64] + parts[i - 128] + parts[i - 192];
  }
}

__global__ void first_block_collects(int *count, float *parts, float *out) {
  if (threadIdx.x != 0)
    return;
  if (blockIdx.x > 0) {
    parts[blockIdx.x] = blockIdx.x;
    __threadfence(); // Needed
    atomicAdd(count, 1);
    return;
  }
  while (atomicAdd(count, 0) < gridDim.x - 1) {} // Needed
  __threadfence();                               // Needed
  for (int block = 1; block < gridDim.x; ++block)
    *out += parts[block];
}
