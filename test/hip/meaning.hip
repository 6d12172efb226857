// RUN: %verdicts %s --blockDim=128 --gridDim=1 -std=c++20
#include <hip/hip_runtime.h>
#define T threadIdx.x
#define HAS(NAME) __has_builtin(NAME)
#define HAS_FENCE HAS(__builtin_amdgcn_fence)

// defect: the target's builtins exist, and no others
__global__ void builtins(int *a) {
#if __has_builtin(__builtin_amdgcn_readfirstlane) && HAS_FENCE && \
    !__has_builtin(__builtin_amdgcn_permlane64) && !__has_builtin(__nvvm_bar_warp_sync)
  a[0] = T;
#endif
}

#ifndef __shfl_sync
#define __shfl_sync(mask, value, lane) __shfl(value, lane, 32)
#endif
// defect: HIP has no macro of that name, so the file's own is used
__global__ void shim(int *a) { a[T / 64 * 64 + T - __shfl_sync(~0ull, T, 0)] = T; }

// defect: all lanes read one lane
__global__ void lane_varies(int *a) { a[__builtin_amdgcn_readlane(T, T % 64)] = T; }

// verified
__global__ void first_lane(int *a) { a[__builtin_amdgcn_readfirstlane(T) + T % 64] = T; }

// defect: the result is unsigned
__global__ void first_bit(int *a) {
  if (__ffs(0) - 1 >= 0)
    a[0] = T;
}

// unknown: its scope is not modelled
__global__ void scoped(int *a) { __scoped_atomic_add_fetch(a, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_SINGLE); }

// verified
__global__ void fenced(int *a, int *b) {
  a[T] = T;
  __threadfence_block();
  __builtin_amdgcn_s_barrier();
  __threadfence_block();
  b[T] = a[T ^ 64];
}

// unknown: the release is not beside the barrier
__global__ void fenced_early(int *a, int *b) {
  a[T] = T;
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  const int old = b[T];
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  b[T] = old + a[T ^ 64];
}

struct Defaulted {
  int2 v{1};
};
struct Constructed {
  int2 v;
  __device__ Constructed(int x) : v{x} {}
};
struct Derived : int2 {
  __device__ Derived(int x) : int2{x} {}
};
__device__ const int2 Ones{1};

// defect: one scalar fills a vector, wherever it is written, and is computed once
__global__ void vectors(int *a) {
  const int2 fixed{1};
  const Defaulted many[3] = {};
  int count = 0;
  const int2 counted{++count};
  if (Defaulted().v.y && many[2].v.y && Derived(1).y && int2(1).y && Constructed(1).v.y && Ones.y && fixed.y && counted.y == 1 && count == 1)
    a[0] = T;
}

// unknown: Clang has chosen the branch before the vector gets its meaning
__global__ void folded(int *a) {
  constexpr int2 fixed{1};
  if constexpr (fixed.y == 1)
    a[0] = T;
}
