// RUN: %verdicts %s --blockDim=64 --gridDim=1 --arch=sm_90
#include <cooperative_groups.h>
#include <mma.h>
namespace cg = cooperative_groups;
using namespace nvcuda;
#define T threadIdx.x
constexpr unsigned All = 0xffffffff;

// verified: the lanes that skip it only leave the kernel.
__global__ void others_return(int *a, int n) {
  if (T >= n)
    return;
  a[T] = __shfl_xor_sync(All, a[T], 1);
}
__global__ void others_run_to_the_end(int *a, int n) { if (T < n) a[T] = __ballot_sync(All, a[T]); }

// verified: the mask names just those that come.
__global__ void half_mask(int *a) {
  if (T % 32 < 16)
    a[T] = __shfl_xor_sync(0xffff, a[T], 1);
  __syncthreads();
}
__global__ void mask_from_a_ballot(int *a, int n) {
  const unsigned in = __ballot_sync(All, T < n);
  if (T < n)
    a[T] = __shfl_down_sync(in, a[T], 1);
  __syncthreads();
}
__global__ void mask_from_a_match(int *a, const int *key) {
  const unsigned peers = __match_any_sync(All, key[T]);
  if (key[T] > 0)
    a[T] = __reduce_add_sync(peers, (unsigned)a[T]);
  __syncthreads();
}
__global__ void active_lanes(int *a) {
  if (a[T] > 0)
    a[T] = __shfl_sync(__activemask(), a[T], 0);
  __syncthreads();
}
__global__ void tiles(int *a) {
  const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  if (T / 8 % 2 == 0)
    a[T] = tile.shfl_down(a[T], 1);
  __syncthreads();
}

// verified: lanes meet from different calls.
__global__ void two_calls(int *a) {
  if (T % 2)
    a[T] = __shfl_xor_sync(All, 1, 1);
  else
    a[T] = __shfl_xor_sync(All, 2, 1);
  __syncthreads();
}

// defect: the mask lacks the caller.
__global__ void vote_without_caller(int *a) { a[T] = __any_sync(0xffff, a[T]); }
__global__ void match_without_caller(int *a) { a[T] = __match_any_sync(1, a[T]); }
__global__ void sum_without_caller(unsigned *a) { a[T] = __reduce_add_sync(~1u, a[T]); }

// defect: a named lane waits elsewhere.
__global__ void at_a_warp_sync(int *a) {
  if (T % 2)
    a[T] = __ballot_sync(All, 1);
  __syncwarp();
}
__global__ void at_another_kind(int *a) {
  if (T % 2)
    a[T] = __ballot_sync(All, 1);
  else
    a[T] = __shfl_sync(All, 1, 0);
}
__global__ void with_another_mask(int *a) { a[T] = __shfl_sync(T % 32 < 16 ? All : ~0u << 8, 1, 16); }
__global__ void one_call_more(int *a) {
  if (T % 2)
    a[T] = __shfl_xor_sync(All, 1, 1);
  a[T] = __shfl_xor_sync(All, 2, 1);
  __syncthreads();
}
__global__ void one_trip_more(int *a, int n) {
  for (int i = T; i < n; i += 64)
    a[i] = __shfl_xor_sync(All, a[i], 1);
  __syncthreads();
}
__global__ void in_another_order(int *a) {
  if (T % 2) {
    __syncwarp();
    a[T] = __shfl_sync(All, 1, 0);
  } else {
    a[T] = __shfl_sync(All, 2, 0);
    __syncwarp();
  }
}

// defect: lanes skip a barrier on their way to a return, but wait for the others before that.
__global__ void waits_before_return(int *a) {
  if (T % 2)
    __syncthreads();
  a[T] = __shfl_sync(All, 1, 0);
  if (T % 2 == 0)
    return;
  a[T] = 0;
}

using Tile = wmma::fragment<wmma::accumulator, 16, 16, 16, float>;

// verified
__global__ void one_warp_stores(float *a) {
  Tile tile;
  wmma::fill_fragment(tile, 1.0f);
  if (T < 32)
    wmma::store_matrix_sync(a, tile, 16, wmma::mem_row_major);
}

// defect: a matrix instruction needs even the lanes that have returned.
__global__ void lanes_returned(float *a) {
  if (T >= 24)
    return;
  Tile tile;
  wmma::load_matrix_sync(tile, a, 16, wmma::mem_row_major);
}
__global__ void product_in_a_branch(unsigned *a) {
  if (T % 2)
    asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%2}, {%0, %1};"
                 : "+r"(a[T]), "+r"(a[64 + T])
                 : "r"(T));
}

// defect: PTX forbids this count.
__global__ void count_is_no_warps(int *a) { if (T < 48) asm volatile("bar.sync 1, 48;"); }

// verified: masks from the active lanes, and from the other side of a vote.
__global__ void peers_among_active_lanes(int *a, const int *key, int n) {
  if (T < n) {
    const unsigned peers = __match_any_sync(__activemask(), key[T]);
    a[T] = __shfl_sync(peers, a[T], __ffs(peers) - 1);
  }
  __syncthreads();
}
__global__ void both_sides(unsigned *a) {
  const bool big = a[T] > 9;
  const unsigned yes = __ballot_sync(All, big);
  if (big)
    a[T] = __reduce_add_sync(yes, a[T]);
  else
    a[T] = __reduce_add_sync(~yes, a[T]);
  __syncthreads();
}
__global__ void partitioned(int *a) {
  const auto half = cg::binary_partition(cg::tiled_partition<32>(cg::this_thread_block()), a[T] > 0);
  a[T] = half.shfl(a[T], 0);
  __syncthreads();
}

// defect
__global__ void mask_from_two_calls(int *a) {
  if (T % 2 == 0)
    a[T] = __ballot_sync(All, 1);
  else
    a[T] = __shfl_sync(__ballot_sync(All, 1), a[T], 1);
  __syncthreads();
}
__global__ void at_a_matrix_instruction(unsigned *a) {
  if (T % 2)
    a[T] = __shfl_sync(All, a[T], 1);
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(a[T]));
}
__global__ void warp_syncs_on_both_sides(int *a) {
  if (T % 2)
    __syncwarp();
  a[T] = __shfl_sync(All, a[T], 1);
  if (T % 2 == 0)
    __syncwarp();
}

// defect: the two halves wait at different instructions.
__global__ void up_meets_down(int *a) { a[T] = T % 2 ? __shfl_up_sync(All, 1, 1) : __shfl_down_sync(All, 2, 1); }

// possible: a run lets the lanes of an active mask meet.
__global__ void group_splits(int *a) {
  const auto group = cg::coalesced_threads();
  if (group.thread_rank() < 4)
    a[T] = group.shfl(a[T], 0);
  group.sync();
}
