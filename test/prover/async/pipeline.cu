// RUN: %needed %s --blockDim=64
#include <cooperative_groups.h>
#include <cuda/barrier>
#include <cuda/pipeline>
namespace cg = cooperative_groups;
using Barrier = cuda::barrier<cuda::thread_scope_block>;
#pragma nv_diag_suppress static_var_with_dynamic_init

__global__ void thread_ring(const float *in, float *out, int batches) {
  constexpr int Stages = 2;
  __shared__ float ring[Stages][64];
  cuda::pipeline<cuda::thread_scope_thread> pipe = cuda::make_pipeline();
  const int t = threadIdx.x;
  for (int batch = 0; batch < Stages; ++batch) {
    pipe.producer_acquire();
    if (batch < batches)
      cuda::memcpy_async(&ring[batch][t], &in[batch * 64 + t], sizeof(float), pipe);
    pipe.producer_commit(); // Needed
  }
  float sum = 0;
  for (int batch = 0; batch < batches; ++batch) {
    cuda::pipeline_consumer_wait_prior<Stages - 1>(pipe); // Needed
    __syncthreads();                                      // Needed
    sum += ring[batch % Stages][63 - t];
    __syncthreads(); // Needed
    pipe.consumer_release();
    pipe.producer_acquire();
    if (int next = batch + Stages; next < batches)
      cuda::memcpy_async(&ring[next % Stages][t], &in[next * 64 + t], sizeof(float), pipe);
    pipe.producer_commit(); // Needed
  }
  out[blockIdx.x * 64 + t] = sum;
}

__global__ void thread_wait(const float *in, float *out, int batches) {
  __shared__ float ring[2][64];
  auto pipe = cuda::make_pipeline();
  const int t = threadIdx.x;
  float sum = 0;
  pipe.producer_acquire();
  cuda::memcpy_async(&ring[0][t], &in[t], sizeof(float), pipe);
  pipe.producer_commit();
  for (int batch = 1; batch < batches; ++batch) {
    pipe.producer_acquire();
    cuda::memcpy_async(&ring[batch % 2][t], &in[batch * 64 + t], sizeof(float), pipe);
    pipe.producer_commit();
    pipe.consumer_wait(); // Needed
    sum += ring[(batch - 1) % 2][t];
    pipe.consumer_release();
  }
  out[blockIdx.x * 64 + t] = sum;
}

__global__ void block_ring(const int *in, int *out, int batches) {
  constexpr int Stages = 2;
  __shared__ int ring[Stages][64];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, Stages> state;
  auto block = cg::this_thread_block();
  auto pipe = cuda::make_pipeline(block, &state);
  int sum = 0;
  pipe.producer_acquire();
  cuda::memcpy_async(block, ring[0], in, sizeof(ring[0]), pipe);
  pipe.producer_commit();
  for (int batch = 1; batch < batches; ++batch) {
    pipe.producer_acquire(); // Needed
    cuda::memcpy_async(block, ring[batch % Stages], in + batch * 64, sizeof(ring[0]), pipe);
    pipe.producer_commit();
    pipe.consumer_wait(); // Needed
    sum += ring[(batch - 1) % Stages][63 - threadIdx.x];
    pipe.consumer_release();
  }
  pipe.consumer_wait();
  pipe.consumer_release();
  out[blockIdx.x * 64 + threadIdx.x] = sum;
}

__global__ void copy_on_barrier(const int *in, int *out, int batches) {
  __shared__ int stage[128];
  __shared__ Barrier ready;
  auto block = cg::this_thread_block();
  if (block.thread_rank() == 0)
    init(&ready, block.size());
  block.sync(); // Needed
  int sum = 0;
  for (int batch = 0; batch < batches; ++batch) {
    cuda::memcpy_async(block, stage, in + batch * 128, sizeof(stage), ready);
    ready.arrive_and_wait(); // Needed
    sum += stage[127 - threadIdx.x];
    block.sync(); // Needed
  }
  out[blockIdx.x * 64 + threadIdx.x] = sum;
}

__global__ void split_barrier(int *out, int rounds) {
  __shared__ int cell[64];
  __shared__ Barrier bar;
  if (threadIdx.x == 0)
    init(&bar, blockDim.x);
  __syncthreads(); // Needed
  int v = threadIdx.x;
  for (int round = 0; round < rounds; ++round) {
    cell[threadIdx.x] = v;
    Barrier::arrival_token token = bar.arrive();
    v *= 3;
    bar.wait(std::move(token)); // Needed
    v += cell[63 - threadIdx.x];
    bar.arrive_and_wait(); // Needed
  }
  out[blockIdx.x * 64 + threadIdx.x] = v;
}

// Two buffers, each with a barrier for when it is free and one for when it is full.
__global__ void partitioned(const float *in, float *out, int n) {
  __shared__ float buffer[2][32];
  __shared__ Barrier bar[4];
  Barrier *ready = bar, *filled = bar + 2;
  const int t = threadIdx.x;
  if (t < 4)
    init(bar + t, blockDim.x);
  __syncthreads(); // Needed
  if (t < 32) {
    for (int i = 0; i < n; ++i) {
      ready[i % 2].arrive_and_wait(); // Needed
      buffer[i % 2][t] = in[i * 32 + t];
      (void)filled[i % 2].arrive();
    }
  } else {
    (void)ready[0].arrive();
    (void)ready[1].arrive();
    float sum = 0;
    for (int i = 0; i < n; ++i) {
      filled[i % 2].arrive_and_wait(); // Needed
      sum += buffer[i % 2][63 - t];
      (void)ready[i % 2].arrive();
    }
    out[blockIdx.x * 32 + t - 32] = sum;
  }
}

__global__ void swapped_barriers(const int *in, int *out, int batches) {
  __shared__ int stage[2][64];
  __shared__ Barrier first, second;
  Barrier *front = &first, *back = &second;
  const int t = threadIdx.x;
  if (t == 0) {
    init(front, blockDim.x);
    init(back, blockDim.x);
  }
  __syncthreads();
  int sum = 0;
  cuda::memcpy_async(&stage[0][t], in + t, sizeof(int), *front);
  for (int batch = 0; batch < batches; ++batch) {
    cuda::memcpy_async(&stage[(batch + 1) % 2][t], in + batch * 64 + t, sizeof(int), *back);
    front->arrive_and_wait(); // Needed
    sum += stage[batch % 2][63 - t];
    Barrier *used = front;
    front = back;
    back = used;
    __syncthreads(); // Needed
  }
  out[blockIdx.x * 64 + t] = sum;
}

__global__ void some_threads_copy(const float4 *in, float *out, int batches) {
  __shared__ float4 stage[16];
  auto pipe = cuda::make_pipeline();
  const int t = threadIdx.x;
  float sum = 0;
  for (int batch = 0; batch < batches; ++batch) {
    if (t < 16) {
      pipe.producer_acquire();
      cuda::memcpy_async(&stage[t], &in[batch * 16 + t], sizeof(float4), pipe);
      pipe.producer_commit(); // Needed
      pipe.consumer_wait();   // Needed
    }
    __syncthreads(); // Needed
    sum += stage[t / 4].x;
    pipe.consumer_release();
    __syncthreads();
  }
  out[blockIdx.x * 64 + t] = sum;
}
