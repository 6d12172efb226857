// RUN: %needed %s --blockDim=128
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
namespace cg = cooperative_groups;

__global__ void tile_tree(const int *in, int *out) {
  __shared__ int cell[128];
  auto block = cg::this_thread_block();
  auto tile = cg::tiled_partition<8>(block);
  int t = block.thread_rank(), v = in[blockIdx.x * 128 + t];
  for (int gap = tile.size() / 2; gap > 0; gap /= 2) {
    cell[t] = v;
    tile.sync(); // Needed
    if (tile.thread_rank() < gap)
      v += cell[t + gap];
    tile.sync(); // Needed
  }
  if (tile.thread_rank() == 0)
    out[blockIdx.x * 16 + tile.meta_group_rank()] = v;
}

__global__ void dynamic_tile(int *out) {
  __shared__ int cell[128];
  cg::thread_group tile = cg::tiled_partition(cg::this_thread_block(), 16);
  cell[threadIdx.x] = threadIdx.x;
  tile.sync(); // Needed
  out[blockIdx.x * 128 + threadIdx.x] = cell[threadIdx.x ^ 15];
}

__global__ void two_level_sum(const float *in, float *out) {
  __shared__ float part[4];
  auto block = cg::this_thread_block();
  auto warp = cg::tiled_partition<32>(block);
  float v = cg::reduce(warp, in[blockIdx.x * 128 + threadIdx.x], cg::plus<float>());
  v += cg::inclusive_scan(warp, v);
  if (warp.thread_rank() == 0)
    part[warp.meta_group_rank()] = v;
  cg::sync(block); // Needed
  if (block.thread_rank() == 0)
    out[blockIdx.x] = part[0] + part[1] + part[2] + part[3];
}

__global__ void grid_steps(float *a, float *b, int n, int steps) {
  cg::grid_group grid = cg::this_grid();
  for (int step = 0; step < steps; ++step) {
    for (int i = grid.thread_rank() + 1; i < n; i += grid.size())
      b[i] = a[i - 1] + a[i];
    grid.sync(); // Needed
    for (int i = grid.thread_rank(); i < n; i += grid.size())
      a[i] = b[i];
    grid.sync(); // Needed
  }
}

__global__ void group_copy(const int *in, int *out, int rounds) {
  __shared__ int stage[256];
  auto block = cg::this_thread_block();
  int sum = 0;
  for (int round = 0; round < rounds; ++round) {
    cg::memcpy_async(block, stage, in + round * 256, sizeof(stage));
    cg::wait(block); // Needed
    sum += stage[255 - threadIdx.x];
    block.sync(); // Needed
  }
  out[blockIdx.x * 128 + threadIdx.x] = sum;
}

__global__ void coalesced_slots(const int *in, int *out, int *count) {
  int v = in[blockIdx.x * 128 + threadIdx.x];
  if (v > 0) {
    cg::coalesced_group active = cg::coalesced_threads();
    int first = 0;
    if (active.thread_rank() == 0) {
      first = atomicAdd(count, active.size()); // Needed
    }
    out[active.shfl(first, 0) + active.thread_rank()] = v;
  }
}
