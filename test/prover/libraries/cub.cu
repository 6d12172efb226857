// RUN: %needed %s --blockDim=128
#include <cub/block/block_exchange.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

constexpr int Threads = 128, Items = 4, Tile = Threads * Items;
using Load = cub::BlockLoad<int, Threads, Items, cub::BLOCK_LOAD_TRANSPOSE>;
using Store = cub::BlockStore<int, Threads, Items, cub::BLOCK_STORE_WARP_TRANSPOSE>;

__global__ void scan_tile(const int *in, int *out) {
  using Scan = cub::BlockScan<int, Threads>;
  __shared__ union {
    Load::TempStorage load;
    Scan::TempStorage scan;
    Store::TempStorage store;
  } storage;
  int items[Items];
  Load(storage.load).Load(in + blockIdx.x * Tile, items);
  __syncthreads(); // Needed
  Scan(storage.scan).ExclusiveSum(items, items);
  __syncthreads(); // Needed
  Store(storage.store).Store(out + blockIdx.x * Tile, items);
}

__global__ void running_scan(const int *in, int *out, int tiles) {
  using Scan = cub::BlockScan<int, Threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  int before = 0;
  for (int tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    int v = in[tile * Threads + threadIdx.x], total;
    Scan(storage).InclusiveSum(v, v, total);
    __syncthreads(); // Needed
    out[tile * Threads + threadIdx.x] = before + v;
    before += total;
  }
}

__global__ void raking_sums(const float *in, float *out) {
  using Reduce = cub::BlockReduce<float, Threads, cub::BLOCK_REDUCE_RAKING>;
  __shared__ Reduce::TempStorage storage;
  float v = in[blockIdx.x * Threads + threadIdx.x];
  float sum = Reduce(storage).Sum(v);
  __syncthreads(); // Needed
  float squares = Reduce(storage).Sum(v * v);
  if (threadIdx.x == 0)
    out[blockIdx.x] = squares - sum * sum;
}

__global__ void exchange(int *data) {
  using Exchange = cub::BlockExchange<int, Threads, Items>;
  __shared__ Exchange::TempStorage storage;
  int items[Items];
  cub::LoadDirectStriped<Threads>(threadIdx.x, data + blockIdx.x * Tile, items);
  Exchange(storage).StripedToBlocked(items, items);
  items[0] += items[1];
  __syncthreads(); // Needed
  Exchange(storage).StripedToBlocked(items, items);
  cub::StoreDirectBlocked(threadIdx.x, data + blockIdx.x * Tile, items);
}

__global__ void narrow_warps(const int *in, int *out) {
  using Scan = cub::WarpScan<int, 32>;
  using Reduce = cub::WarpReduce<int, 7>;
  __shared__ Scan::TempStorage scans[4];
  __shared__ Reduce::TempStorage sums[4];
  __shared__ int part[4];
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32, v = in[blockIdx.x * Threads + threadIdx.x];
  Scan(scans[warp]).InclusiveSum(v, v);
  if (lane < 7)
    v = Reduce(sums[warp]).Sum(v);
  if (lane == 0)
    part[warp] = v;
  __syncthreads(); // Needed
  out[blockIdx.x * Threads + threadIdx.x] = part[3 - warp];
}
