// HIP's atomics that CUDA lacks, and Clang's scoped builtins, which lose their scope on NVPTX.
#pragma once

#define __HIP_MEMORY_SCOPE_SINGLETHREAD 1
#define __HIP_MEMORY_SCOPE_WAVEFRONT 2
#define __HIP_MEMORY_SCOPE_WORKGROUP 3
#define __HIP_MEMORY_SCOPE_AGENT 4
#define __HIP_MEMORY_SCOPE_SYSTEM 5

/// The two families of builtins number their scopes differently.
struct __gpurace_hip_scopes {
  static __device__ int scope(int given) { return given - __HIP_MEMORY_SCOPE_SINGLETHREAD; }
};
struct __gpurace_clang_scopes {
  // Without clusters, their scope is the device.
  static __device__ int scope(int given) {
    return given <= __MEMORY_SCOPE_SINGLE ? __GPURACE_SYSTEM - given : __GPURACE_DEVICE;
  }
};

template <class T> using __gpurace_plain = typename std::remove_cv<T>::type;
/// What the primitive gets for a `T`. It compares bits, and knows no `bool` or enumeration.
template <class T, bool Compares>
using __gpurace_operand =
    typename std::conditional<std::is_pointer<T>::value ||
                                  (std::is_floating_point<T>::value && !Compares),
                              __gpurace_plain<T>, __gpurace_bits<T>>::type;

template <int Operation, class T>
__device__ T __gpurace_update(const volatile T *cell, __gpurace_plain<T> value, int order,
                              int scope, int spaces = __GPURACE_ALL_SPACES) {
  typedef __gpurace_operand<T, false> U;
  constexpr int Exact = !std::is_unsigned<T>::value  ? Operation
                        : Operation == __GPURACE_MIN ? __GPURACE_UNSIGNED_MIN
                        : Operation == __GPURACE_MAX ? __GPURACE_UNSIGNED_MAX
                                                     : Operation;
  return __builtin_bit_cast(T, __gpurace_atomic<U>(Exact, cell, __builtin_bit_cast(U, value), U(),
                                                   order, scope, spaces, nullptr));
}

template <class T>
__device__ T __gpurace_swap(bool weak, volatile T *cell, __gpurace_plain<T> expected,
                            __gpurace_plain<T> value, int order, int scope, bool *swapped) {
  typedef __gpurace_operand<T, true> U;
  return __builtin_bit_cast(
      T, __gpurace_atomic<U>(weak ? __GPURACE_WEAK_SWAP : __GPURACE_SWAP, cell,
                             __builtin_bit_cast(U, value), __builtin_bit_cast(U, expected), order,
                             scope, __GPURACE_ALL_SPACES, swapped));
}

template <class Scopes> struct __gpurace_scoped {
  static __device__ void fence(int order, int scope) {
    if (order != __ATOMIC_RELAXED)
      __gpurace_fence(order, Scopes::scope(scope), __GPURACE_ALL_SPACES);
  }
  template <class T> static __device__ T load(const volatile T *cell, int order, int scope) {
    return __gpurace_update<__GPURACE_LOAD>(cell, T(), order, Scopes::scope(scope));
  }
  template <class T>
  static __device__ void store(volatile T *cell, __gpurace_plain<T> value, int order, int scope) {
    __gpurace_update<__GPURACE_STORE>(cell, value, order, Scopes::scope(scope));
  }
  template <int Operation, class T>
  static __device__ T update(volatile T *cell, __gpurace_plain<T> value, int order, int scope) {
    return __gpurace_update<Operation>(cell, value, order, Scopes::scope(scope));
  }
  template <class T>
  static __device__ bool swap(volatile T *cell, __gpurace_plain<T> *expected,
                              __gpurace_plain<T> value, bool weak, int order, int failure, int scope) {
    bool swapped;
    order |= __GPURACE_ON_SUCCESS(failure);
    const T old =
        __gpurace_swap(weak, cell, *expected, value, order, Scopes::scope(scope), &swapped);
    if (!swapped)
      *expected = old;
    return swapped;
  }
  template <bool Weak, class T>
  static __device__ bool swap(volatile T *cell, __gpurace_plain<T> *expected,
                              __gpurace_plain<T> value, int order, int failure, int scope) {
    return swap(cell, expected, value, Weak, order, failure, scope);
  }
};

typedef __gpurace_scoped<__gpurace_hip_scopes> __gpurace_hip_atomic;
#define __hip_atomic_load __gpurace_hip_atomic::load
#define __hip_atomic_store __gpurace_hip_atomic::store
#define __hip_atomic_compare_exchange_strong __gpurace_hip_atomic::swap<false>
#define __hip_atomic_compare_exchange_weak __gpurace_hip_atomic::swap<true>
#define __hip_atomic_exchange __gpurace_hip_atomic::update<__GPURACE_EXCHANGE>
#define __hip_atomic_fetch_add __gpurace_hip_atomic::update<__GPURACE_ADD>
#define __hip_atomic_fetch_sub __gpurace_hip_atomic::update<__GPURACE_SUB>
#define __hip_atomic_fetch_and __gpurace_hip_atomic::update<__GPURACE_AND>
#define __hip_atomic_fetch_or __gpurace_hip_atomic::update<__GPURACE_OR>
#define __hip_atomic_fetch_xor __gpurace_hip_atomic::update<__GPURACE_XOR>
#define __hip_atomic_fetch_min __gpurace_hip_atomic::update<__GPURACE_MIN>
#define __hip_atomic_fetch_max __gpurace_hip_atomic::update<__GPURACE_MAX>

// On the host's side, Clang's own are right.
#ifdef __CUDA_ARCH__
typedef __gpurace_scoped<__gpurace_clang_scopes> __gpurace_clang_atomic;
#define __scoped_atomic_thread_fence __gpurace_clang_atomic::fence
#define __scoped_atomic_load_n __gpurace_clang_atomic::load
#define __scoped_atomic_store_n __gpurace_clang_atomic::store
#define __scoped_atomic_compare_exchange_n __gpurace_clang_atomic::swap
#define __scoped_atomic_exchange_n __gpurace_clang_atomic::update<__GPURACE_EXCHANGE>
#define __scoped_atomic_fetch_add __gpurace_clang_atomic::update<__GPURACE_ADD>
#define __scoped_atomic_fetch_sub __gpurace_clang_atomic::update<__GPURACE_SUB>
#define __scoped_atomic_fetch_and __gpurace_clang_atomic::update<__GPURACE_AND>
#define __scoped_atomic_fetch_or __gpurace_clang_atomic::update<__GPURACE_OR>
#define __scoped_atomic_fetch_xor __gpurace_clang_atomic::update<__GPURACE_XOR>
#define __scoped_atomic_fetch_min __gpurace_clang_atomic::update<__GPURACE_MIN>
#define __scoped_atomic_fetch_max __gpurace_clang_atomic::update<__GPURACE_MAX>
#endif

// These are templates, so that CUDA's or a file's own function for the same type wins.
#define __GPURACE_RELAXED(NAME, OPERATION, T, SCOPE)                                               \
  template <class... None> __device__ T NAME(T *cell, T value, None...) {                          \
    return __gpurace_update<OPERATION>(cell, value, __ATOMIC_RELAXED, SCOPE);                      \
  }
#define __GPURACE_NUMBER_ATOMICS(T, SUFFIX, SCOPE)                                                 \
  __GPURACE_RELAXED(atomicAdd##SUFFIX, __GPURACE_ADD, T, SCOPE)                                    \
  __GPURACE_RELAXED(atomicSub##SUFFIX, __GPURACE_SUB, T, SCOPE)                                    \
  __GPURACE_RELAXED(atomicMin##SUFFIX, __GPURACE_MIN, T, SCOPE)                                    \
  __GPURACE_RELAXED(atomicMax##SUFFIX, __GPURACE_MAX, T, SCOPE)                                    \
  __GPURACE_RELAXED(atomicExch##SUFFIX, __GPURACE_EXCHANGE, T, SCOPE)                              \
  template <class... None> __device__ T atomicCAS##SUFFIX(T *cell, T expected, T value, None...) { \
    return __gpurace_swap(false, cell, expected, value, __ATOMIC_RELAXED, SCOPE, nullptr);         \
  }
#define __GPURACE_INTEGER_ATOMICS(T, SUFFIX, SCOPE)                                                \
  __GPURACE_NUMBER_ATOMICS(T, SUFFIX, SCOPE)                                                       \
  __GPURACE_RELAXED(atomicAnd##SUFFIX, __GPURACE_AND, T, SCOPE)                                    \
  __GPURACE_RELAXED(atomicOr##SUFFIX, __GPURACE_OR, T, SCOPE)                                      \
  __GPURACE_RELAXED(atomicXor##SUFFIX, __GPURACE_XOR, T, SCOPE)
#define __GPURACE_ATOMICS(SUFFIX, SCOPE)                                                           \
  __GPURACE_INTEGER_ATOMICS(int, SUFFIX, SCOPE)                                                    \
  __GPURACE_INTEGER_ATOMICS(unsigned, SUFFIX, SCOPE)                                               \
  __GPURACE_INTEGER_ATOMICS(unsigned long, SUFFIX, SCOPE)                                          \
  __GPURACE_INTEGER_ATOMICS(long long, SUFFIX, SCOPE)                                              \
  __GPURACE_INTEGER_ATOMICS(unsigned long long, SUFFIX, SCOPE)                                     \
  __GPURACE_NUMBER_ATOMICS(float, SUFFIX, SCOPE)                                                   \
  __GPURACE_NUMBER_ATOMICS(double, SUFFIX, SCOPE)
__GPURACE_ATOMICS(, __GPURACE_DEVICE)
__GPURACE_ATOMICS(_system, __GPURACE_SYSTEM)

// "Unsafe" is about fine-grained host memory and rounding. Within the device, both are atomic.
#define __GPURACE_FLOAT_ATOMICS(PREFIX, T)                                                         \
  __GPURACE_RELAXED(PREFIX##AtomicAdd, __GPURACE_ADD, T, __GPURACE_DEVICE)                         \
  __GPURACE_RELAXED(PREFIX##AtomicMin, __GPURACE_MIN, T, __GPURACE_DEVICE)                         \
  __GPURACE_RELAXED(PREFIX##AtomicMax, __GPURACE_MAX, T, __GPURACE_DEVICE)
__GPURACE_FLOAT_ATOMICS(safe, float)
__GPURACE_FLOAT_ATOMICS(safe, double)
__GPURACE_FLOAT_ATOMICS(unsafe, float)
__GPURACE_FLOAT_ATOMICS(unsafe, double)
__device__ inline void atomicAddNoRet(float *cell, float value) { atomicAdd(cell, value); }
