// C = A * transpose(B) on Hopper (sm_90a). A is m x k and B is n x k, both in rows of halves.
// One thread loads tiles into a ring of stages, and a warpgroup multiplies them as they land.
#include <cuda.h>
#include <cuda/ptx>
#include <cuda_fp16.h>

namespace ptx = cuda::ptx;

constexpr int TileM = 64, TileN = 8, TileK = 64, Stages = 3;
constexpr int Consumers = 128, Threads = Consumers + 32;

// A row of a tile has 128 bytes, and the swizzle repeats after eight rows.
struct alignas(1024) Stage {
  half a[TileM][TileK];
  half b[TileN][TileK];
};

// The start of an operand, 1024 bytes between groups of eight rows, and the 128-byte swizzle.
__device__ uint64_t describe(const half *start) {
  const uint64_t address = __cvta_generic_to_shared(start) & 0x3ffff;
  return address >> 4 | 1ull << 16 | (1024ull >> 4) << 32 | 1ull << 62;
}

// Adds the product of a stage's tiles to d. When it returns, the stage has been read.
__device__ void multiply(float4 &d, const Stage &stage) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("wgmma.fence.sync.aligned;"
               : "+f"(d.x), "+f"(d.y), "+f"(d.z), "+f"(d.w) : : "memory");
#pragma unroll
  for (int i = 0; i < TileK; i += 16)
    asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16"
                 " {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
                 : "+f"(d.x), "+f"(d.y), "+f"(d.z), "+f"(d.w)
                 : "l"(describe(&stage.a[0][i])), "l"(describe(&stage.b[0][i])) : "memory");
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  asm volatile("wgmma.wait_group.sync.aligned 0;"
               : "+f"(d.x), "+f"(d.y), "+f"(d.z), "+f"(d.w) : : "memory");
#else
  __trap(); // nvcc also compiles this for plain sm_90, which has no wgmma.
#endif
}

__global__ void gemm(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                     float *c, int n, int steps) {
  __shared__ Stage ring[Stages];
  __shared__ uint64_t full[Stages], empty[Stages];
  const int t = threadIdx.x, top = blockIdx.y * TileM, left = blockIdx.x * TileN;

  if (t < Stages) {
    ptx::mbarrier_init(&full[t], 1);
    ptx::mbarrier_init(&empty[t], Consumers);
    ptx::fence_proxy_async();
  }
  __syncthreads();

  if (t == Consumers) {
    for (int step = 0; step < steps; ++step) {
      const int s = step % Stages, lap = step / Stages;
      // A new barrier counts as past a phase of parity 1, so the first lap does not wait.
      while (!ptx::mbarrier_try_wait_parity(&empty[s], (lap & 1) ^ 1)) {}
      ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &full[s],
                                     sizeof(Stage));
      const int32_t inA[2] = {step * TileK, top}, inB[2] = {step * TileK, left};
      ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, ring[s].a, &a, inA,
                                &full[s]);
      ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, ring[s].b, &b, inB,
                                &full[s]);
    }
  } else if (t < Consumers) {
    float4 d = {0, 0, 0, 0};
    for (int step = 0; step < steps; ++step) {
      const int s = step % Stages, lap = step / Stages;
      while (!ptx::mbarrier_try_wait_parity(&full[s], lap & 1)) {}
      __syncwarp();
      multiply(d, ring[s]);
      ptx::mbarrier_arrive(&empty[s]);
    }
    // A warp holds 16 rows. A thread holds two columns of two rows that lie eight apart.
    const size_t row = top + t / 32 * 16 + t % 32 / 4, column = left + t % 4 * 2;
    c[row * n + column] = d.x;
    c[row * n + column + 1] = d.y;
    c[(row + 8) * n + column] = d.z;
    c[(row + 8) * n + column + 1] = d.w;
  }
}

static bool encode(CUtensorMap *map, half *matrix, int rows, int k, int tileRows) {
  const cuuint64_t extent[2] = {cuuint64_t(k), cuuint64_t(rows)}, pitch[1] = {k * sizeof(half)};
  const cuuint32_t box[2] = {TileK, cuuint32_t(tileRows)}, step[2] = {1, 1};
  return cuTensorMapEncodeTiled(map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, matrix, extent, pitch, box,
                                step, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                                CU_TENSOR_MAP_L2_PROMOTION_NONE,
                                CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS;
}

// The sizes must be whole numbers of tiles.
bool launchGemm(half *a, half *b, float *c, int m, int n, int k) {
  if (m <= 0 || n <= 0 || k <= 0 || m % TileM != 0 || n % TileN != 0 || k % TileK != 0)
    return false;
  CUtensorMap mapA, mapB;
  if (!encode(&mapA, a, m, k, TileM) || !encode(&mapB, b, n, k, TileN))
    return false;
  gemm<<<dim3(n / TileN, m / TileM), Threads>>>(mapA, mapB, c, n, k / TileK);
  return cudaGetLastError() == cudaSuccess;
}
