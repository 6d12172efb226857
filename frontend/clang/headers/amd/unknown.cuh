// What stands for a value or an operation that is not modelled.
#pragma once

__device__ unsigned __gpurace_fresh_word() __asm__("fresh.word");

/// Any value, which may differ between threads and between calls. No run rests on it.
template <class T> __device__ T __gpurace_arbitrary() {
  unsigned words[(sizeof(T) + 3) / 4];
  for (unsigned &word : words)
    word = __gpurace_fresh_word();
  if (std::is_same<T, bool>::value)
    words[0] &= 1;
  T value;
  __builtin_memcpy(&value, words, sizeof(T));
  return value;
}

/// Fits wherever a result may be used. Numbers go through `int`, or `x + result` is ambiguous.
struct __gpurace_unknown_result {
  __device__ operator int() const { return 0; }
  template <class T, class = typename std::enable_if<!std::is_arithmetic<T>::value>::type>
  __device__ operator T() const {
    return T();
  }
  __device__ int operator[](int) const { return 0; }
};

template <class... Arguments>
__device__ __gpurace_unknown_result __gpurace_unknown_builtin(Arguments...) {
  __gpurace_unsupported("an AMDGPU builtin that is not modelled");
  return {};
}

// Clang's other scoped atomics would lose their scope on NVPTX.
#ifdef __CUDA_ARCH__
#define __scoped_atomic_load __gpurace_unknown_builtin
#define __scoped_atomic_store __gpurace_unknown_builtin
#define __scoped_atomic_exchange __gpurace_unknown_builtin
#define __scoped_atomic_compare_exchange __gpurace_unknown_builtin
#define __scoped_atomic_fetch_nand __gpurace_unknown_builtin
#define __scoped_atomic_fetch_uinc __gpurace_unknown_builtin
#define __scoped_atomic_fetch_udec __gpurace_unknown_builtin
#define __scoped_atomic_add_fetch __gpurace_unknown_builtin
#define __scoped_atomic_sub_fetch __gpurace_unknown_builtin
#define __scoped_atomic_and_fetch __gpurace_unknown_builtin
#define __scoped_atomic_or_fetch __gpurace_unknown_builtin
#define __scoped_atomic_xor_fetch __gpurace_unknown_builtin
#define __scoped_atomic_nand_fetch __gpurace_unknown_builtin
#define __scoped_atomic_min_fetch __gpurace_unknown_builtin
#define __scoped_atomic_max_fetch __gpurace_unknown_builtin
#define __opencl_atomic_load __gpurace_unknown_builtin
#define __opencl_atomic_store __gpurace_unknown_builtin
#define __opencl_atomic_exchange __gpurace_unknown_builtin
#define __opencl_atomic_compare_exchange_strong __gpurace_unknown_builtin
#define __opencl_atomic_compare_exchange_weak __gpurace_unknown_builtin
#define __opencl_atomic_fetch_add __gpurace_unknown_builtin
#define __opencl_atomic_fetch_sub __gpurace_unknown_builtin
#define __opencl_atomic_fetch_and __gpurace_unknown_builtin
#define __opencl_atomic_fetch_or __gpurace_unknown_builtin
#define __opencl_atomic_fetch_xor __gpurace_unknown_builtin
#define __opencl_atomic_fetch_min __gpurace_unknown_builtin
#define __opencl_atomic_fetch_max __gpurace_unknown_builtin
#endif

// Takes the place of an `asm` statement with AMD's constraints.
#ifdef __CUDA_ARCH__
#define _Ga(...) __gpurace_unsupported("inline AMDGPU assembly")
#else
#define _Ga(...) ((void)0)
#endif
