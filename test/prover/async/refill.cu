// RUN: %needed %s --blockDim=64
// An inner loop keeps a pipeline full, and goes on where it stopped.
#include <cooperative_groups.h>
#include <cuda/pipeline>
#include <cuda_pipeline.h>
namespace cg = cooperative_groups;
#pragma nv_diag_suppress static_var_with_dynamic_init

__global__ void whole_block(const int *in, int *out, size_t batches) {
  constexpr size_t Stages = 2;
  __shared__ int ring[Stages][64];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, Stages> state;
  auto block = cg::this_thread_block();
  auto pipe = cuda::make_pipeline(block, &state);
  int sum = 0;
  for (size_t used = 0, fetched = 0; used < batches; ++used) {
    for (; fetched < batches && fetched < used + Stages; ++fetched) {
      pipe.producer_acquire(); // Needed
      cuda::memcpy_async(block, ring[fetched % Stages], in + fetched * 64, sizeof(ring[0]), pipe);
      pipe.producer_commit();
    }
    pipe.consumer_wait(); // Needed
    sum += ring[used % Stages][63 - threadIdx.x];
    pipe.consumer_release();
  }
  out[blockIdx.x * 64 + threadIdx.x] = sum;
}

__global__ void commit_groups(const int *in, int *out, int batches) {
  constexpr int Stages = 3;
  __shared__ int ring[Stages][64];
  int sum = 0;
  for (int used = 0, fetched = 0; used < batches; ++used) {
    for (; fetched < used + Stages; ++fetched) {
      if (fetched < batches)
        __pipeline_memcpy_async(&ring[fetched % Stages][threadIdx.x], in + fetched * 64, 4);
      __pipeline_commit(); // Needed
    }
    __pipeline_wait_prior(Stages - 1); // Needed
    __syncthreads();                   // Needed
    sum += ring[used % Stages][63 - threadIdx.x];
    __syncthreads(); // Needed
  }
  out[blockIdx.x * 64 + threadIdx.x] = sum;
}

__global__ void one_warp_fills(const int *in, int *out, int batches) {
  constexpr int Stages = 2;
  __shared__ int ring[Stages][32];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, Stages> state;
  const int t = threadIdx.x;
  auto pipe = cuda::make_pipeline(cg::this_thread_block(), &state, 32);
  int sum = 0;
  for (int used = 0, fetched = 0; used < batches; ++used) {
    if (t < 32) {
      for (; fetched < batches && fetched < used + Stages; ++fetched) {
        pipe.producer_acquire(); // Needed
        cuda::memcpy_async(&ring[fetched % Stages][t], in + fetched * 32 + t, sizeof(int), pipe);
        pipe.producer_commit();
      }
    } else {
      pipe.consumer_wait(); // Needed
      sum += ring[used % Stages][63 - t];
      pipe.consumer_release();
    }
  }
  out[blockIdx.x * 64 + t] = sum;
}
