// C = A * transpose(B) on tensor cores. Tiles arrive through a ring of three cp.async stages, and
// are swizzled so that ldmatrix meets no bank conflict.
#include <cassert>
#include <cuda_fp16.h>

constexpr int Stages = 3, Tile = 64, Depth = 32, Threads = 128;
// A row of a tile is this many chunks of 16 bytes.
constexpr int Chunks = Depth / 8;

__device__ unsigned chunk(half *tile, int row, int column) {
  return __cvta_generic_to_shared(tile + row * Depth + (column ^ (row >> 1 & 3)) * 8);
}

__device__ void fetch(half *tile, const half *rows, int k, int step) {
#pragma unroll
  for (int pass = 0; pass < Tile * Chunks / Threads; ++pass) {
    int i = pass * Threads + threadIdx.x, row = i / Chunks, column = i % Chunks;
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(chunk(tile, row, column)),
                 "l"(rows + (size_t)row * k + step * Depth + column * 8));
  }
}

__device__ void commit() { asm volatile("cp.async.commit_group;"); }

template <int Pending> __device__ void wait() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

__device__ void load(unsigned (&to)[4], unsigned address) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(address));
}

__device__ void mma(float (&sum)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

// Each of four warps computes 32 by 32 of the block's tile.
__global__ void __launch_bounds__(Threads)
    product(const half *a, const half *b, float *c, int n, int k) {
  __shared__ __align__(128) union {
    struct {
      half left[Tile * Depth], right[Tile * Depth];
    } ring[Stages];
    float result[Tile][Tile + 8];
  } shared;
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  const int top = warp / 2 * 32, side = warp % 2 * 32, steps = k / Depth;
  a += (size_t)blockIdx.y * Tile * k;
  b += (size_t)blockIdx.x * Tile * k;
  c += (size_t)blockIdx.y * Tile * n + blockIdx.x * Tile;

  auto start = [&](int step) {
    if (step < steps) {
      fetch(shared.ring[step % Stages].left, a, k, step);
      fetch(shared.ring[step % Stages].right, b, k, step);
    }
  };
#pragma unroll
  for (int step = 0; step < Stages - 1; ++step) {
    start(step);
    commit(); // Needed: one group for each step, even an empty one.
  }

  float sum[2][4][4] = {};
  for (int step = 0; step < steps; ++step) {
    wait<Stages - 2>(); // Needed: this thread's part of the stage has landed.
    __syncthreads();    // Needed: so has everyone's, and nobody still reads the stage before.
    start(step + Stages - 1);
    commit(); // Needed: keeps the count of groups in step.

    auto &stage = shared.ring[step % Stages];
#pragma unroll
    for (int slice = 0; slice < Depth / 16; ++slice) {
      unsigned x[2][4], y[2][4];
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        load(x[i], chunk(stage.left, top + 16 * i + lane % 16, 2 * slice + lane / 16));
        load(y[i], chunk(stage.right, side + 16 * i + lane % 16, 2 * slice + lane / 16));
      }
#pragma unroll
      for (int i = 0; i < 2; ++i)
#pragma unroll
        for (int j = 0; j < 4; ++j)
          mma(sum[i][j], x[i], y[j / 2][j % 2], y[j / 2][j % 2 + 2]);
    }
  }

  // The result leaves through the ring's memory, so that its stores are coalesced.
  __syncthreads(); // Needed: every warp has read the last stage.
#pragma unroll
  for (int i = 0; i < 4; ++i)
#pragma unroll
    for (int j = 0; j < 4; ++j)
      *reinterpret_cast<float2 *>(&shared.result[top + 8 * i + lane / 4][side + 8 * j + lane % 4 * 2]) =
          make_float2(sum[i / 2][j][i % 2 * 2], sum[i / 2][j][i % 2 * 2 + 1]);
  __syncthreads(); // Needed: a row holds the results of two warps.
  for (int i = threadIdx.x; i < Tile * Tile / 4; i += Threads) {
    int row = i / (Tile / 4), column = i % (Tile / 4) * 4;
    *reinterpret_cast<float4 *>(c + (size_t)row * n + column) =
        *reinterpret_cast<float4 *>(&shared.result[row][column]);
  }
}

void multiply(const half *a, const half *b, float *c, int m, int n, int k) {
  assert(m % Tile == 0 && n % Tile == 0 && k % Depth == 0);
  product<<<dim3(n / Tile, m / Tile), Threads>>>(a, b, c, n, k);
}
