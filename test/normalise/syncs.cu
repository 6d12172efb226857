// RUN: print-normalised %s --arch=sm_90 | FileCheck %s --implicit-check-not='stopped at'
#include <cooperative_groups.h>
#include <cuda_pipeline.h>
#include <mma.h>
namespace cg = cooperative_groups;

__global__ void barriers(int *a, int n) {
  __syncthreads();                     // CHECK: @gpurace.barrier(i32 0, i32 0)
  a[0] = __syncthreads_count(n);       // CHECK: @gpurace.barrier.count(i32 0, i32 0,
  a[0] = __syncthreads_and(1);         // CHECK: @gpurace.barrier.count(i32 0, i32 0, i1 false)
  __syncwarp(0xff);                    // CHECK: @gpurace.warp.sync(i32 255)
  asm volatile("bar.arrive 2, 64;");   // CHECK: @gpurace.barrier.arrive(i32 2, i32 64)
  asm volatile("barrier.cta.sync.aligned 3, 96;"); // CHECK: @gpurace.barrier(i32 3, i32 96)
}

// CHECK-LABEL: kernel warps
__global__ void warps(int *a, int n) {
  int same;
  a[0] = __shfl_sync(0xf, n, 35);        // CHECK: @gpurace.shuffle(i32 15, i32 %1, i32 3)
  a[0] = __ballot_sync(0xf, 1);          // CHECK: @gpurace.ballot(i32 15, i1 true)
  a[0] = __all_sync(0xf, 1);             // CHECK: @gpurace.ballot(i32 15, i1 false)
  a[0] = __match_any_sync(0xf, 7);       // CHECK: @gpurace.match(i32 15, i64 7)
  a[0] = __match_all_sync(0xf, 8, &same); // CHECK: @gpurace.match(i32 15, i64 8)
  a[0] = __reduce_max_sync(0xf, n);      // CHECK: @gpurace.warp.reduce(i32 15, i32 2, i32 %1)
  a[0] = __activemask();                 // CHECK: @gpurace.active.mask()
}

// CHECK-LABEL: kernel groups
__global__ void groups(int *a) {
  __shared__ int cell;
  cg::this_thread_block().sync();                          // CHECK: @gpurace.barrier(i32 0, i32 0)
  cg::tiled_partition<32>(cg::this_thread_block()).sync(); // CHECK: @gpurace.warp.sync(i32 -1)
  cg::this_grid().sync();                                  // CHECK: @gpurace.grid.sync()
  cg::this_cluster().sync();                               // CHECK: @gpurace.cluster.arrive(i1 true)
                                                           // CHECK: @gpurace.cluster.wait(i1 true)
  *cg::this_cluster().map_shared_rank(&cell, 1) = 0;       // CHECK: @gpurace.map.to.block({{.*}}cell{{.*}}, i32 1)
}

// CHECK-LABEL: kernel copies
__global__ void copies(const int4 *in) {
  __shared__ int4 tile;
  __pipeline_memcpy_async(&tile, in, 16, 4); // CHECK: @gpurace.copy.async({{.*}}tile{{.*}}, ptr %0, i32 16, i32 12)
  __pipeline_commit();                       // CHECK: @gpurace.copy.commit(i32 0)
  __pipeline_wait_prior(2);                  // CHECK: @gpurace.copy.wait(i32 2, i32 0)
}

// CHECK-LABEL: kernel spin
__global__ void spin(int phase) {
  __shared__ unsigned long long full;
  unsigned address = __cvta_generic_to_shared(&full);
  // CHECK: @gpurace.mbarrier.arrive({{.*}}, i32 1, i1 false, i1 false)
  asm volatile("mbarrier.arrive.relaxed.cta.shared::cta.b64 _, [%0];" ::"r"(address));
  // CHECK-NEXT: @gpurace.mbarrier.wait.parity({{.*}}full{{.*}}, i32 %0, i1 true)
  // CHECK-NEXT: ret void
  asm volatile("{ .reg .pred done;\n"
               "AGAIN%=: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
               "@!done bra AGAIN%=; }" ::"r"(address),
               "r"(phase));
}

// CHECK-LABEL: kernel matrices
__global__ void matrices(const half *in, float *out) {
  using namespace nvcuda::wmma;
  __shared__ int4 rows[16];
  fragment<matrix_b, 32, 8, 16, half, col_major> b;
  fragment<accumulator, 32, 8, 16, float> c;
  // CHECK: @gpurace.matrix.read(ptr %0, i32 8, i32 32, i64 128)
  load_matrix_sync(b, in, 64);
  // CHECK: @gpurace.matrix.write(ptr %1, i32 32, i32 32, i64 96)
  store_matrix_sync(out, c, 24, mem_row_major);
  int x, y;
  // CHECK: icmp ult i32 %{{[0-9]+}}, 16
  // CHECK: @gpurace.row.read(
  // CHECK: ldmatrix{{.*}}: fresh
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
               : "=r"(x), "=r"(y)
               : "r"((unsigned)__cvta_generic_to_shared(rows + threadIdx.x)));
}
