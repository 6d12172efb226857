// RUN: %verdicts %s --blockDim=64 --gridDim=2 --arch=sm_90a
// Uses that the PTX manual leaves undefined, and spellings whose value is easy to get wrong.
#include <cooperative_groups.h>
#include <mma.h>
namespace cg = cooperative_groups;
using namespace nvcuda;
#define T threadIdx.x
#define I (blockIdx.x * 64 + T)

__device__ unsigned shared(const void *p) { return __cvta_generic_to_shared(p); }

__device__ void set_up(unsigned long long *barrier) {
  if (T == 0)
    asm volatile("mbarrier.init.shared.b64 [%0], 64;" ::"r"(shared(barrier)));
  __syncthreads();
}

__device__ void meet(unsigned long long *barrier, int parity) {
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared(barrier)));
  unsigned done;
  do
    asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p;}"
                 : "=r"(done)
                 : "r"(shared(barrier)), "r"(parity));
  while (!done);
}

// verified
__global__ void cleared_before_setup() {
  __shared__ unsigned long long cells[64];
  cells[T] = 0;
  __syncthreads();
  set_up(cells);
  meet(cells, 0);
}
__global__ void dropped_writes(cudaSurfaceObject_t s) {
  surf1Dwrite((int)T, s, I < 2 ? -4 : I * 4, cudaBoundaryModeZero);
}

// unknown
__global__ void cleared_after_setup() {
  __shared__ unsigned long long cells[64];
  set_up(cells);
  cells[T] = 0;
  __syncthreads();
  meet(cells, 0);
}
__global__ void parity_is_a_count() {
  __shared__ unsigned long long barrier;
  set_up(&barrier);
  for (int i = 0; i < 4; ++i)
    meet(&barrier, i);
}
__global__ void __cluster_dims__(2, 1, 1) arrives_twice() {
  __cluster_barrier_arrive_relaxed();
  cg::this_cluster().sync();
}
__global__ void __cluster_dims__(2, 1, 1) waits_alone() { __cluster_barrier_wait(); }
__global__ void __cluster_dims__(2, 1, 1) peer_in_own_window() {
  __shared__ int s[64];
  cg::this_cluster().sync();
  unsigned peer;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(peer) : "r"(shared(s + T)), "r"(blockIdx.x ^ 1));
  asm volatile("st.shared::cta.u32 [%0], 1;" ::"r"(peer));
  cg::this_cluster().sync();
}
__global__ void reduces_beside_a_sync(unsigned *a) {
  if (T < 32)
    asm volatile("bar.sync 1, 64;");
  else
    asm volatile("{.reg .pred p; setp.eq.u32 p, 1, 1; bar.red.popc.u32 %0, 1, 64, p;}" : "=r"(a[I]));
}
__global__ void copy_reads_more(int *a) {
  __shared__ int s[64];
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(shared(s + T)), "l"(a + T), "r"(16));
}
__global__ void vector_release(int *a) {
  asm volatile("st.release.gpu.v2.u32 [%0], {7, 1};" ::"l"(a + 2 * I));
}
__global__ void negated_integer(unsigned *a) { asm("mul.lo.u32 %0, %1, !1;" : "=r"(a[I]) : "r"(T)); }
__global__ void double_as_float(float *a) { asm("mov.f32 %0, 0d3FF0000000000000;" : "=f"(a[I])); }

// defect
__global__ void tied_operand(int *a) {
  unsigned i;
  asm("xor.b32 %0, %0, %0; add.u32 %0, %0, %1;" : "=r"(i) : "0"(I));
  a[i] = T;
}
__global__ void size_is_true(int *a) {
  __shared__ int s[64];
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(shared(s + T)), "l"(a + I), "n"(true));
  a[I ^ 1] = 1;
}
__global__ void clamped_read(cudaSurfaceObject_t s, int *a) {
  if (I == 0)
    surf1Dwrite(1, s, 0);
  if (I == 1)
    *a = surf1Dread<int>(s, -4, cudaBoundaryModeClamp);
}
__global__ void registers_for_some_lanes() {
  if (T % 2)
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
}
__global__ void row_after_own_store(unsigned *a) {
  __shared__ __align__(16) unsigned s[64][4];
  s[T][1] = T;
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(a[I]) : "r"(shared(s[T])));
}
__global__ void row_after_sync_of_one_lane(unsigned *a) {
  __shared__ __align__(16) unsigned s[64][4];
  s[T][1] = T;
  __syncwarp(1u << T % 32);
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(a[I]) : "r"(shared(s[T])));
}
__global__ void row_after_row(unsigned *a) {
  __shared__ __align__(16) unsigned s[64][4];
  asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%1};" ::"r"(shared(s[T])), "r"(T));
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(a[I]) : "r"(shared(s[T ^ 1])));
}
__global__ void rows_overlap(float *a) {
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> tile;
  wmma::fill_fragment(tile, T);
  if (I < 32)
    wmma::store_matrix_sync(a, tile, 8, wmma::mem_row_major);
}

// possible: nothing says what an unwritten output holds, or in which space a constant lies.
__global__ void unwritten_output(int *a, float x) {
  int i;
  asm("{.reg .pred p; setp.gt.f32 p, %1, 0f00000000; @p mov.u32 %0, 0;}" : "=r"(i) : "f"(x));
  a[I + i] = T;
}
__device__ const int table[4] = {1, 2, 3, 4};
__global__ void constant_is_global(int *a) { if (__isGlobal(table + T % 4)) *a = T; }

// possible: the prover does not follow threads that meet at this barrier from different calls.
__global__ void unaligned_barrier(int *a) {
  if (T < 32) {
    a[I] = 1;
    __barrier_sync(0);
  } else {
    __barrier_sync(0);
    a[I] = a[I - 32];
  }
}
