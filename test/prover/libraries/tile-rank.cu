//pass
//--blockDim=64 --gridDim=1
// A tile that is passed as a plain group finds its rank by counting the bits of its mask.
#include <cooperative_groups.h>
namespace cg = cooperative_groups;

__device__ int swap(cg::thread_group tile, int *cells, int value) {
  cells[tile.thread_rank()] = value;
  tile.sync();
  return cells[tile.size() - 1 - tile.thread_rank()];
}

__global__ void kernel(int *out) {
  __shared__ int cells[64];
  auto tile = cg::tiled_partition<16>(cg::this_thread_block());
  out[threadIdx.x] = swap(tile, cells + threadIdx.x / 16 * 16, threadIdx.x);
}
