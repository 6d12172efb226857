// The toolkit's libraries end in instructions that the tables have, and leave no address hidden.
// RUN: print-normalised %s | FileCheck %s --implicit-check-not='{{stopped at|inttoptr|gpurace.in.space}}'
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>
#include <cuda/barrier>
#include <cuda/pipeline>
namespace cg = cooperative_groups;

// CHECK-LABEL: kernel tiles
__global__ void tiles(int *a, float *f) {
  auto tile = cg::tiled_partition<16>(cg::this_thread_block());
  // CHECK: @gpurace.warp.reduce
  a[0] = cg::reduce(tile, a[1], cg::plus<int>());
  // CHECK: @gpurace.shuffle
  f[0] = cg::inclusive_scan(tile, f[1]);
  // CHECK: @gpurace.active.mask
  cg::coalesced_group active = cg::coalesced_threads();
  a[2] = active.shfl(a[3], 0) + active.thread_rank();
  cg::thread_group any = cg::tiled_partition(cg::this_thread_block(), 8);
  // CHECK: @gpurace.warp.sync
  any.sync();
}

// CHECK-LABEL: kernel group_copy
__global__ void group_copy(const int *in) {
  __shared__ int tile[256];
  // CHECK-DAG: @gpurace.copy.async
  // CHECK-DAG: @gpurace.copy.wait
  cg::memcpy_async(cg::this_thread_block(), tile, in, sizeof tile);
  cg::wait(cg::this_thread_block());
}

// CHECK-LABEL: kernel own_pipeline
__global__ void own_pipeline(const int *in) {
  __shared__ int tile[256];
  auto pipe = cuda::make_pipeline();
  pipe.producer_acquire();
  // CHECK-DAG: @gpurace.copy.async
  cuda::memcpy_async(tile + threadIdx.x, in, sizeof(int), pipe);
  // CHECK-DAG: @gpurace.copy.commit
  pipe.producer_commit();
  // CHECK-DAG: @gpurace.copy.wait(i32 0, i32 0)
  pipe.consumer_wait();
  pipe.consumer_release();
}

// CHECK-LABEL: kernel block_pipeline
__global__ void block_pipeline(const int *in, int n) {
  __shared__ int tile[2][256];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  auto block = cg::this_thread_block();
  // CHECK-DAG: @gpurace.mbarrier.init
  auto pipe = cuda::make_pipeline(block, &state);
  // CHECK-DAG: @gpurace.copy.arrive
  // CHECK-DAG: @gpurace.mbarrier.wait.parity
  for (int i = 0; i < n; ++i) {
    pipe.producer_acquire();
    cuda::memcpy_async(block, tile[i % 2], in, cuda::aligned_size_t<4>(1024), pipe);
    pipe.producer_commit();
    pipe.consumer_wait();
    pipe.consumer_release();
  }
}

// CHECK-LABEL: kernel split_barrier
__global__ void split_barrier() {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  // CHECK: [[TOKEN:%[0-9]+]] = call i64 @gpurace.mbarrier.arrive
  // CHECK: @gpurace.mbarrier.wait({{.*}}, i64 [[TOKEN]], i1 true)
  // CHECK-NEXT: ret void
  barrier.arrive_and_wait();
}

// CHECK-LABEL: kernel sort
__global__ void sort(int *a) {
  using Load = cub::BlockLoad<int, 64, 2, cub::BLOCK_LOAD_TRANSPOSE>;
  using Sort = cub::BlockRadixSort<int, 64, 2>;
  using Scan = cub::BlockScan<int, 64>;
  __shared__ union {
    Load::TempStorage load;
    Sort::TempStorage sort;
    Scan::TempStorage scan;
  } storage;
  int items[2];
  // CHECK: @gpurace.barrier{{.*}} line [[@LINE+1]]
  Load(storage.load).Load(a, items);
  Sort(storage.sort).Sort(items);
  Scan(storage.scan).ExclusiveSum(items, items);
  a[threadIdx.x] = items[0];
}
