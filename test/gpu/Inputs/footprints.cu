// Measures on an H100 which shared memory `wgmma` reads and a tensor copy writes, and compares that
// with what gpurace takes them to touch. Exits with 1 on a difference, and with 2 on an error.
//
//   nvcc -arch=sm_90a -I. test/gpu/Inputs/footprints.cu -lcuda
#include "runtime-check/detect/MatrixDescriptor.h"

#include <cuda.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <set>
#include <vector>

namespace {

constexpr int Threads = 128;

struct Counts {
  int Cases = 0, Differences = 0;

  /// Whether to print this case: only the first differences are.
  bool add(bool Differs) {
    ++Cases;
    return Differs && ++Differences <= 40;
  }
};

void check(cudaError_t Status) {
  if (Status == cudaSuccess)
    return;
  std::fprintf(stderr, "error: %s\n", cudaGetErrorString(Status));
  std::exit(2);
}

template <typename T> T fetch(const T &OnDevice) {
  T Copy;
  check(cudaGetLastError());
  check(cudaMemcpyFromSymbol(&Copy, OnDevice, sizeof(T)));
  return Copy;
}

__device__ uint32_t address(const void *Shared) { return __cvta_generic_to_shared(Shared); }
__device__ void fenceProxy() { asm volatile("fence.proxy.async;" ::: "memory"); }

// The operands of wgmma.

/// The chunks of 16 bytes that are marked in turn, and those of the other operand.
constexpr int Chunks = 2560, OtherChunks = 256;

struct Reads {
  /// The shared address of the first chunk.
  uint32_t Base;
  bool IsRead[Chunks];
};
__device__ Reads Measured;

#define REGISTERS_8 "%0, %1, %2, %3"
#define REGISTERS_24 REGISTERS_8 ", %4, %5, %6, %7, %8, %9, %10, %11"
#define REGISTERS_64                                                                               \
  REGISTERS_24 ", %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27"  \
               ", %28, %29, %30, %31"
#define REGISTERS_128                                                                              \
  REGISTERS_64 ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47"  \
               ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define FOUR(I) "+f"(D[I]), "+f"(D[I + 1]), "+f"(D[I + 2]), "+f"(D[I + 3])
#define SIXTEEN(I) FOUR(I), FOUR(I + 4), FOUR(I + 8), FOUR(I + 12)
#define MULTIPLY(Columns)                                                                          \
  if constexpr (N == Columns)                                                                      \
  asm volatile("wgmma.fence.sync.aligned;"                                                         \
               "wgmma.mma_async.sync.aligned.m64n" #Columns "k16.f32.f16.f16"                      \
               " {" REGISTERS_##Columns                                                            \
               "}, %64, %65, 1, 1, 1, %66, %67;"                                                   \
               "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"                 \
               : SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48)                                 \
               : "l"(A), "l"(B), "n"(TransposesA), "n"(TransposesB)                                \
               : "memory")

/// Whether this thread's part of the product has an element that is not zero.
template <int N, int TransposesA, int TransposesB>
__device__ bool hasProduct(uint64_t A, uint64_t B) {
  float D[64] = {};
  // nvcc also compiles this for plain sm_90, which has no wgmma.
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  MULTIPLY(8);
  MULTIPLY(24);
  MULTIPLY(64);
  MULTIPLY(128);
#endif
  bool Any = false;
  for (float Element : D)
    Any |= Element != 0;
  return Any;
}

/// The other operand is all ones, and this one is zero but for one chunk. So the product is zero
/// unless that chunk is read. The start in `Descriptor` counts from the first chunk.
template <int N, bool IsA, bool Transposed> __global__ void markChunks(uint64_t Descriptor) {
  __shared__ __align__(1024) uint4 Memory[Chunks + OtherChunks];
  constexpr uint32_t TwoOnes = 0x3c003c00;
  const uint4 Ones = {TwoOnes, TwoOnes, TwoOnes, TwoOnes}, Zeros = {};
  for (int I = threadIdx.x; I < Chunks + OtherChunks; I += Threads)
    Memory[I] = I < Chunks ? Zeros : Ones;
  __syncthreads();
  const uint64_t Marked = Descriptor + address(Memory) / 16;
  const uint64_t Other = address(Memory + Chunks) / 16 | 8ULL << 16 | 16ULL << 32;
  for (int Chunk = 0; Chunk < Chunks; ++Chunk) {
    if (threadIdx.x == 0)
      Memory[Chunk] = Ones;
    fenceProxy();
    __syncthreads();
    bool IsRead = __syncthreads_or(IsA ? hasProduct<N, Transposed, 0>(Marked, Other)
                                       : hasProduct<N, 0, Transposed>(Other, Marked));
    if (threadIdx.x == 0) {
      Memory[Chunk] = Zeros;
      Measured.IsRead[Chunk] = IsRead;
      Measured.Base = address(Memory);
    }
  }
}

/// Each of these keeps 128 rows within `Chunks`.
std::vector<uint64_t> descriptors() {
  struct Strides {
    uint64_t Leading, Stride;
  };
  struct Start {
    uint64_t Offset, BaseOffset;
  };
  constexpr Strides AllStrides[] = {{128, 256},   {2048, 128},  {16, 1024}, {1024, 512},
                                    {4096, 1024}, {1024, 2048}, {272, 528}};
  constexpr Start Starts[] = {{0, 0}, {16, 0}, {32, 0}, {96, 0}, {1024, 0}, {128, 0}, {384, 3}};
  std::vector<uint64_t> All;
  for (uint64_t Mode = 0; Mode < 4; ++Mode)
    for (auto [Leading, Stride] : AllStrides)
      for (auto [Offset, BaseOffset] : Starts)
        // Only a swizzle has a base offset, and its rows have no padding.
        if (Mode == 0 ? BaseOffset == 0 : Stride % 128 == 0)
          All.push_back(Offset / 16 | Leading / 16 << 16 | Stride / 16 << 32 | BaseOffset << 49 |
                        Mode << 62);
  return All;
}

/// Prints how many addresses are only in `These`, and the first few.
void printOnly(const char *Label, const std::set<uint32_t> &These,
               const std::set<uint32_t> &Those) {
  std::vector<uint32_t> Only;
  std::set_difference(These.begin(), These.end(), Those.begin(), Those.end(),
                      std::back_inserter(Only));
  std::printf("  %zu only %s:", Only.size(), Label);
  for (size_t I = 0; I < Only.size() && I < 8; ++I)
    std::printf(" %#x", Only[I]);
  std::printf("\n");
}

template <int N, bool IsA, bool Transposed> void compareLayouts(Counts &Total) {
  constexpr const char *Swizzles[] = {"no", "128-byte", "64-byte", "32-byte"};
  constexpr int Rows = IsA ? 64 : N;
  for (uint64_t Descriptor : descriptors()) {
    markChunks<N, IsA, Transposed><<<1, Threads>>>(Descriptor);
    const Reads Seen = fetch(Measured);
    Descriptor += Seen.Base / 16;
    std::set<uint32_t> Read, Predicted;
    for (int Chunk = 0; Chunk < Chunks; ++Chunk)
      if (Seen.IsRead[Chunk])
        Read.insert(Seen.Base + 16 * Chunk);
    gpurace::runtime::forEachChunk(Descriptor, Rows, Transposed,
                                   [&](uint32_t At) { Predicted.insert(At); });
    if (!Total.add(Read != Predicted))
      continue;
    std::printf("%s, %d rows, %s, %s swizzle, descriptor %016llx\n", IsA ? "A" : "B", Rows,
                Transposed ? "transposed" : "K-major", Swizzles[Descriptor >> 62],
                static_cast<unsigned long long>(Descriptor));
    printOnly("read", Read, Predicted);
    printOnly("predicted", Predicted, Read);
  }
}

template <int N, bool IsA> void compareOperand(Counts &Total) {
  compareLayouts<N, IsA, false>(Total);
  compareLayouts<N, IsA, true>(Total);
}

// The destination of a tensor copy.

constexpr int SharedBytes = 16384;
/// Neither the tensor's bytes nor the zeros for what lies outside it look untouched.
constexpr unsigned char Untouched = 0xee, InTensor = 0x11;
/// In cycles. A copy needs a few thousand.
constexpr long long SettleTime = 1'000'000, TimeLimit = 20'000'000;
/// A row ends within a chunk, so that even the narrowest box can lie partly outside.
constexpr int RowBytes = 500, Pitch = 512, TensorRows = 20, TensorPlanes = 6;

struct Writes {
  bool Completed;
  unsigned char Bytes[SharedBytes];
};
__device__ Writes Landed;

__device__ bool hasCompleted(uint32_t Barrier) {
  int Done;
  asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared::cta.b64 p, [%1], 0;"
               "selp.s32 %0, 1, 0, p; }"
               : "=r"(Done)
               : "r"(Barrier)
               : "memory");
  return Done;
}

#define COPY(Dimensions, Coordinates)                                                              \
  asm volatile("cp.async.bulk.tensor." Dimensions ".shared::cluster.global.tile"                   \
               ".mbarrier::complete_tx::bytes [%0], [%1, {" Coordinates "}], [%2];" ::"r"(To),     \
               "l"(&Map), "r"(Barrier), "r"(At.x), "r"(At.y), "r"(At.z)                            \
               : "memory")

__global__ void copyBox(const __grid_constant__ CUtensorMap Map, int Rank, int3 At, int Offset,
                        int Bytes) {
  __shared__ __align__(1024) unsigned char Memory[SharedBytes];
  __shared__ uint64_t State;
  const uint32_t To = address(Memory + Offset), Barrier = address(&State);
  for (int I = threadIdx.x; I < SharedBytes; I += Threads)
    Memory[I] = Untouched;
  if (threadIdx.x == 0)
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(Barrier) : "memory");
  fenceProxy();
  __syncthreads();
  if (threadIdx.x == 0) {
    if (Rank == 1)
      COPY("1d", "%3");
    else if (Rank == 2)
      COPY("2d", "%3, %4");
    else
      COPY("3d", "%3, %4, %5");
    // The bytes are expected only once all have landed, so neither more nor fewer end the phase.
    const long long Start = clock64();
    while (clock64() - Start < SettleTime) {
    }
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(Barrier), "r"(Bytes)
                 : "memory");
    while (!hasCompleted(Barrier) && clock64() - Start < TimeLimit) {
    }
    Landed.Completed = hasCompleted(Barrier);
  }
  __syncthreads();
  for (int I = threadIdx.x; I < SharedBytes; I += Threads)
    Landed.Bytes[I] = Memory[I];
}

struct Element {
  CUtensorMapDataType Type;
  int Bytes;
};
struct Row {
  CUtensorMapSwizzle Swizzle;
  int Bytes;
};
struct Shape {
  int Rank, Rows, Planes;
};

CUtensorMap encode(void *Tensor, Element Of, Row Inner, Shape Outer) {
  const cuuint64_t Extents[] = {cuuint64_t(RowBytes / Of.Bytes), TensorRows, TensorPlanes};
  const cuuint64_t Pitches[] = {Pitch, Pitch * TensorRows};
  const cuuint32_t Box[] = {cuuint32_t(Inner.Bytes / Of.Bytes), cuuint32_t(Outer.Rows),
                            cuuint32_t(Outer.Planes)};
  const cuuint32_t Steps[] = {1, 1, 1};
  CUtensorMap Map;
  if (CUresult Status = cuTensorMapEncodeTiled(&Map, Of.Type, Outer.Rank, Tensor, Extents, Pitches,
                                               Box, Steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                                               Inner.Swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                                               CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE)) {
    std::fprintf(stderr,
                 "error %d: no tensor map of rank %d with swizzle %d and rows of %d bytes\n",
                 Status, Outer.Rank, Inner.Swizzle, Inner.Bytes);
    std::exit(2);
  }
  return Map;
}

void compareBox(void *Tensor, Element Of, Row Inner, Shape Outer, Counts &Total) {
  const CUtensorMap Map = encode(Tensor, Of, Inner, Outer);
  const int Bytes = Inner.Bytes * Outer.Rows * Outer.Planes, Chunk = 16 / Of.Bytes;
  // Inside the tensor, over its start, over its end, and past it.
  const int3 Corners[] = {{Chunk, 1, 1},
                          {-Chunk, -2, -1},
                          {RowBytes / 16 * Chunk, TensorRows - 1, TensorPlanes - 1},
                          {Pitch, 0, 0}};
  for (int3 At : Corners)
    // The second lies within the swizzle's pattern.
    for (int Offset : {1024, 1024 + 384}) {
      copyBox<<<1, Threads>>>(Map, Outer.Rank, At, Offset, Bytes);
      const Writes Seen = fetch(Landed);
      int Missing = 0, Stray = 0;
      for (int I = 0; I < SharedBytes; ++I)
        if (I >= Offset && I < Offset + Bytes)
          Missing += Seen.Bytes[I] == Untouched;
        else
          Stray += Seen.Bytes[I] != Untouched;
      if (Total.add(Missing || Stray || !Seen.Completed))
        std::printf("rank %d, swizzle %d, box of %d bytes x %d x %d, elements of %d bytes, from "
                    "(%d, %d, %d) to %d: %d bytes missing, %d stray, phase %s\n",
                    Outer.Rank, Inner.Swizzle, Inner.Bytes, Outer.Rows, Outer.Planes, Of.Bytes,
                    At.x, At.y, At.z, Offset, Missing, Stray,
                    Seen.Completed ? "complete" : "incomplete");
    }
}

void compareCopies(Counts &Total) {
  constexpr Element Elements[] = {{CU_TENSOR_MAP_DATA_TYPE_UINT8, 1},
                                  {CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2},
                                  {CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 4}};
  constexpr Row Rows[] = {{CU_TENSOR_MAP_SWIZZLE_NONE, 16},  {CU_TENSOR_MAP_SWIZZLE_NONE, 48},
                          {CU_TENSOR_MAP_SWIZZLE_NONE, 256}, {CU_TENSOR_MAP_SWIZZLE_32B, 32},
                          {CU_TENSOR_MAP_SWIZZLE_64B, 64},   {CU_TENSOR_MAP_SWIZZLE_128B, 128}};
  constexpr Shape Shapes[] = {{1, 1, 1}, {2, 1, 1}, {2, 5, 1}, {2, 16, 1}, {3, 5, 2}, {3, 16, 3}};
  constexpr int TensorBytes = Pitch * TensorRows * TensorPlanes;
  void *Tensor = nullptr;
  check(cudaMalloc(&Tensor, TensorBytes));
  check(cudaMemset(Tensor, InTensor, TensorBytes));
  for (Element Of : Elements)
    for (Row Inner : Rows)
      for (Shape Outer : Shapes)
        compareBox(Tensor, Of, Inner, Outer, Total);
  check(cudaFree(Tensor));
}

} // namespace

int main() {
  Counts Operands, Copies;
  compareOperand<8, /*IsA=*/true>(Operands);
  compareOperand<8, /*IsA=*/false>(Operands);
  compareOperand<24, /*IsA=*/false>(Operands);
  compareOperand<64, /*IsA=*/false>(Operands);
  compareOperand<128, /*IsA=*/false>(Operands);
  std::printf("wgmma operands: %d cases, %d differences\n", Operands.Cases, Operands.Differences);
  compareCopies(Copies);
  std::printf("tensor copies: %d cases, %d differences\n", Copies.Cases, Copies.Differences);
  return Operands.Differences || Copies.Differences;
}
