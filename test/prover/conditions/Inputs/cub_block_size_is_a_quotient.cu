// Launched from another file. CUB is told that the block has Tile / PerThread = 128 threads; 256 is only the tile.
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_store.cuh>

template <int Tile, int PerThread> __global__ void fill(unsigned char* out, float* tops, int n) {
  using Store = cub::BlockStore<unsigned char, Tile / PerThread, PerThread / 2, cub::BLOCK_STORE_WARP_TRANSPOSE>;
  using Reduce = cub::BlockReduce<float, Tile / PerThread>;
  __shared__ typename Store::TempStorage room;
  __shared__ typename Reduce::TempStorage sums;
  int left = min(Tile, n - int(blockIdx.x) * Tile);
  float top = Reduce(sums).Sum(float(threadIdx.x), left);
  if (threadIdx.x == 0) tops[blockIdx.x] = top;
  unsigned char mine[PerThread / 2] = {1};
  __syncthreads();
  Store(room).Store(out + blockIdx.x * Tile / 2, mine, (left + 1) / 2);
}
template __global__ void fill<256, 2>(unsigned char*, float*, int);
