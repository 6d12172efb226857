// Enough of PyTorch's C++ interface to read an extension's kernels and launches, for a machine that
// does not have PyTorch. Most host functions are only declared, and frontend/host gives their
// meaning.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <limits>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

namespace c10 {

#define __GPURACE_SHORT_FLOAT(NAME, CUDA_TYPE)                                                     \
  struct alignas(2) NAME {                                                                         \
    unsigned short x;                                                                              \
    NAME() = default;                                                                              \
    __host__ __device__ NAME(const CUDA_TYPE &from) : x(CUDA_TYPE##_raw(from).x) {}                \
    __host__ __device__ NAME(float from) : NAME(CUDA_TYPE(from)) {}                                \
    __host__ __device__ operator CUDA_TYPE() const {                                               \
      CUDA_TYPE##_raw bits;                                                                        \
      bits.x = x;                                                                                  \
      return bits;                                                                                 \
    }                                                                                              \
    __host__ __device__ operator float() const { return operator CUDA_TYPE(); }                    \
  };                                                                                               \
  __GPURACE_ARITHMETIC(NAME, +)                                                                    \
  __GPURACE_ARITHMETIC(NAME, -)                                                                    \
  __GPURACE_ARITHMETIC(NAME, *)                                                                    \
  __GPURACE_ARITHMETIC(NAME, /)
#define __GPURACE_ARITHMETIC(NAME, OP)                                                             \
  template <class A, class B, class = __gpurace_involves<NAME, A, B>>                              \
  __host__ __device__ __gpurace_wider<NAME, A, B> operator OP(A a, B b) {                          \
    return static_cast<float>(a) OP static_cast<float>(b);                                         \
  }                                                                                                \
  template <class B> __host__ __device__ NAME &operator OP## = (NAME & a, B b) {                   \
    return a = static_cast<float>(a) OP static_cast<float>(b);                                     \
  }
template <class T, class A, class B>
using __gpurace_involves =
    std::enable_if_t<(std::is_same_v<A, T> && (std::is_same_v<B, T> || std::is_arithmetic_v<B>)) ||
                     (std::is_arithmetic_v<A> && std::is_same_v<B, T>)>;
template <class T, class A, class B>
using __gpurace_wider = std::conditional_t<std::is_floating_point_v<A>, A,
                                           std::conditional_t<std::is_floating_point_v<B>, B, T>>;
__GPURACE_SHORT_FLOAT(Half, __half)
__GPURACE_SHORT_FLOAT(BFloat16, __nv_bfloat16)

#define __GPURACE_BYTE_FLOAT(NAME, CUDA_TYPE)                                                      \
  struct NAME {                                                                                    \
    uint8_t x;                                                                                     \
    NAME() = default;                                                                              \
    __host__ __device__ NAME(float from) : x(CUDA_TYPE(from).__x) {}                               \
    __host__ __device__ operator float() const {                                                   \
      CUDA_TYPE bits;                                                                              \
      bits.__x = x;                                                                                \
      return static_cast<float>(bits);                                                             \
    }                                                                                              \
  };                                                                                               \
  __GPURACE_ARITHMETIC(NAME, +)                                                                    \
  __GPURACE_ARITHMETIC(NAME, -)                                                                    \
  __GPURACE_ARITHMETIC(NAME, *)                                                                    \
  __GPURACE_ARITHMETIC(NAME, /)
__GPURACE_BYTE_FLOAT(Float8_e5m2, __nv_fp8_e5m2)
__GPURACE_BYTE_FLOAT(Float8_e4m3fn, __nv_fp8_e4m3)

// clang-format off
#define __GPURACE_TYPES(X)                                                                         \
  X(Byte, 0, uint8_t) X(Char, 1, int8_t) X(Short, 2, int16_t) X(Int, 3, int) X(Long, 4, int64_t)   \
  X(Half, 5, c10::Half) X(Float, 6, float) X(Double, 7, double) X(Bool, 11, bool)                  \
  X(BFloat16, 15, c10::BFloat16) X(Float8_e5m2, 23, c10::Float8_e5m2)                              \
  X(Float8_e4m3fn, 24, c10::Float8_e4m3fn)
// clang-format on
#define __GPURACE_ENUMERATOR(NAME, NUMBER, TYPE) NAME = NUMBER,
enum class ScalarType : int8_t { __GPURACE_TYPES(__GPURACE_ENUMERATOR) };
template <ScalarType> struct __gpurace_type;
#define __GPURACE_TYPE(NAME, NUMBER, TYPE)                                                         \
  constexpr ScalarType k##NAME = ScalarType::NAME;                                                 \
  template <> struct __gpurace_type<k##NAME> {                                                     \
    using type = TYPE;                                                                             \
  };
__GPURACE_TYPES(__GPURACE_TYPE)
constexpr ScalarType kUInt8 = kByte, kInt8 = kChar, kInt16 = kShort, kInt32 = kInt, kInt64 = kLong,
                     kFloat16 = kHalf, kFloat32 = kFloat, kFloat64 = kDouble, kF16 = kHalf,
                     kF32 = kFloat, kF64 = kDouble, kI32 = kInt, kI64 = kLong;
std::ostream &operator<<(std::ostream &, ScalarType);

enum class DeviceType : int8_t { CPU, CUDA };
constexpr DeviceType kCPU = DeviceType::CPU, kCUDA = DeviceType::CUDA;
struct Device {
  Device(DeviceType, int = -1);
  DeviceType type() const;
  int index() const;
  bool is_cuda() const, is_cpu() const, operator==(Device) const, operator!=(Device) const;
};

using std::nullopt;
using std::optional;

struct IntArrayRef {
  const int64_t *data_;
  size_t size_;
  IntArrayRef(const std::initializer_list<int64_t> &list)
      : data_(list.begin()), size_(list.size()) {}
  IntArrayRef(const std::vector<int64_t> &list) : data_(list.data()), size_(list.size()) {}
  IntArrayRef(const int64_t &one) : data_(&one), size_(1) {}
  int64_t operator[](size_t index) const { return data_[index]; }
  int64_t back() const { return data_[size_ - 1]; }
  const int64_t *begin() const { return data_; }
  const int64_t *end() const { return data_ + size_; }
  const int64_t *data() const { return data_; }
  size_t size() const { return size_; }
  std::vector<int64_t> vec() const { return {begin(), end()}; }
  bool operator==(IntArrayRef other) const {
    return size_ == other.size_ && (size_ < 1 || data_[0] == other[0]) &&
           (size_ < 2 || data_[1] == other[1]) && (size_ < 3 || data_[2] == other[2]) &&
           (size_ < 4 || data_[3] == other[3]) && (size_ < 5 || equals(other));
  }
  bool operator!=(IntArrayRef other) const { return !(*this == other); }
  bool equals(IntArrayRef) const;
};

struct TensorOptions {
  template <class... A> TensorOptions(A...);
  template <class... A> TensorOptions dtype(A...) const;
  ScalarType dtype() const;
  template <class... A> TensorOptions device(A...) const;
  Device device() const;
  TensorOptions requires_grad(bool) const, pinned_memory(bool) const;
};

namespace cuda {
struct CUDAStream {
  operator cudaStream_t() const;
  cudaStream_t stream() const;
  void synchronize() const;
};
CUDAStream getCurrentCUDAStream(int = -1), getDefaultCUDAStream(int = -1);
const cudaDeviceProp *getCurrentDeviceProperties();
int current_device();
struct CUDAGuard {
  template <class A> CUDAGuard(A);
};
using OptionalCUDAGuard = CUDAGuard;
} // namespace cuda
} // namespace c10

namespace at {
using namespace c10;
namespace cuda {
using namespace c10::cuda;
}

template <class T> struct DefaultPtrTraits {};
template <class T> struct RestrictPtrTraits {};

// One subscript at a time leads down to an element.
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits, class I = int64_t>
struct TensorAccessor {
  T *data_;
  I sizes_[N], strides_[N];
  __host__ __device__ I size(I axis) const { return sizes_[axis]; }
  __host__ __device__ I stride(I axis) const { return strides_[axis]; }
  __host__ __device__ T *data() const { return data_; }
  __host__ __device__ decltype(auto) operator[](I index) const {
    if constexpr (N == 1)
      return data_[strides_[0] * index];
    else
      return inner(data_ + strides_[0] * index, std::make_index_sequence<N - 1>());
  }
  template <size_t... A> __host__ __device__ auto inner(T *at, std::index_sequence<A...>) const {
    return TensorAccessor<T, N - 1, Traits, I>{at, {sizes_[A + 1]...}, {strides_[A + 1]...}};
  }
};
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits, class I = int64_t>
using GenericPackedTensorAccessor = TensorAccessor<T, N, Traits, I>;
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits, class I = int64_t>
using PackedTensorAccessor = TensorAccessor<T, N, Traits, I>;
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor32 = TensorAccessor<T, N, Traits, int32_t>;
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor64 = TensorAccessor<T, N, Traits, int64_t>;

struct DeprecatedTypeProperties {
  bool is_cuda() const;
  ScalarType scalarType() const;
  operator ScalarType() const;
};

#define __GPURACE_METHOD(NAME)                                                                     \
  template <class... A> Tensor NAME(const A &...) const;                                           \
  template <class... A> Tensor NAME(std::initializer_list<int64_t>, const A &...) const;
class Tensor {
  void *impl_;

public:
  Tensor();
  Tensor(const Tensor &other) : impl_(other.impl_) {}
  Tensor &operator=(const Tensor &) = default;
  template <class T = void> T *data_ptr() const;
  template <class T = void> T *mutable_data_ptr() const;
  template <class T = void> const T *const_data_ptr() const;
  template <class T> T *data() const;
  template <class T> T item() const;
  int64_t size(int64_t) const, stride(int64_t) const, numel() const, dim() const,
      ndimension() const, element_size() const, get_device() const, nbytes() const;
  IntArrayRef sizes() const, strides() const;
  bool is_cuda() const, is_contiguous() const, defined() const, is_floating_point() const;
  ScalarType scalar_type() const, dtype() const;
  DeprecatedTypeProperties type() const;
  Device device() const;
  TensorOptions options() const;
  Tensor operator[](int64_t) const;
  template <class T, size_t N> TensorAccessor<T, N> accessor() const {
    return packed_accessor<T, N>();
  }
  template <class T, size_t N, template <class> class P = DefaultPtrTraits, class I = int64_t>
  TensorAccessor<T, N, P, I> packed_accessor() const {
    if (dim() != N)
      __builtin_unreachable();
    TensorAccessor<T, N, P, I> made{data_ptr<T>()};
    for (size_t axis = 0; axis < N; ++axis)
      made.sizes_[axis] = size(axis), made.strides_[axis] = stride(axis);
    return made;
  }
  template <class T, size_t N, template <class> class P = DefaultPtrTraits>
  TensorAccessor<T, N, P, int32_t> packed_accessor32() const {
    return packed_accessor<T, N, P, int32_t>();
  }
  template <class T, size_t N, template <class> class P = DefaultPtrTraits>
  TensorAccessor<T, N, P, int64_t> packed_accessor64() const {
    return packed_accessor<T, N, P, int64_t>();
  }
  __GPURACE_METHOD(contiguous)
  __GPURACE_METHOD(clone)
  __GPURACE_METHOD(to)
  __GPURACE_METHOD(cuda)
  __GPURACE_METHOD(cpu)
  __GPURACE_METHOD(view)
  __GPURACE_METHOD(reshape)
  __GPURACE_METHOD(transpose)
  __GPURACE_METHOD(permute)
  __GPURACE_METHOD(t)
  __GPURACE_METHOD(squeeze)
  __GPURACE_METHOD(unsqueeze)
  __GPURACE_METHOD(flatten)
  __GPURACE_METHOD(slice)
  __GPURACE_METHOD(select)
  __GPURACE_METHOD(sum)
  __GPURACE_METHOD(mean)
  __GPURACE_METHOD(zero_)
  __GPURACE_METHOD(fill_)
  __GPURACE_METHOD(copy_)
  __GPURACE_METHOD(resize_)
  __GPURACE_METHOD(new_empty)
  __GPURACE_METHOD(new_zeros)
};
std::ostream &operator<<(std::ostream &, const TensorOptions &);
Device device_of(const Tensor &);
template <class... A> TensorOptions dtype(A...);
template <class... A> TensorOptions device(A...);

#define __GPURACE_FACTORY(NAME)                                                                    \
  template <class... A> Tensor NAME(IntArrayRef, const A &...);                                    \
  template <class... A> Tensor NAME##_like(const Tensor &, const A &...);
__GPURACE_FACTORY(empty)
__GPURACE_FACTORY(zeros)
__GPURACE_FACTORY(ones)
__GPURACE_FACTORY(full)
__GPURACE_FACTORY(rand)
__GPURACE_FACTORY(randn)

template <class T, class... List> constexpr bool __gpurace_among = (std::is_same_v<T, List> || ...);
template <class T>
using opmath_type =
    std::conditional_t<__gpurace_among<T, Half, BFloat16, Float8_e5m2, Float8_e4m3fn>, float, T>;
// Integers are summed in 64 bits, short floats as floats, and floats on the CPU as doubles.
template <class T, bool OnGpu> struct AccumulateType {
  using type = std::conditional_t<
      std::is_integral_v<T> && !std::is_same_v<T, bool>, int64_t,
      std::conditional_t<std::is_same_v<T, float> && !OnGpu, double,
                         std::conditional_t<std::is_same_v<T, __half>, float, opmath_type<T>>>>;
};
template <class T, bool OnGpu> using acc_type = typename AccumulateType<T, OnGpu>::type;
} // namespace at

namespace torch {
using namespace at;
}

template <class T> __device__ void gpuAtomicAdd(T *to, typename __gpurace_as<T>::type value) {
  atomicAdd(to, value);
}
__device__ inline void atomicAdd(c10::Half *to, c10::Half value) {
  atomicAdd(reinterpret_cast<__half *>(to), static_cast<__half>(value));
}
__device__ inline void atomicAdd(c10::BFloat16 *to, c10::BFloat16 value) {
  atomicAdd(reinterpret_cast<__nv_bfloat16 *>(to), static_cast<__nv_bfloat16>(value));
}

#define TORCH_CHECK(condition, ...) ((condition) ? (void)0 : __builtin_unreachable())
#define TORCH_INTERNAL_ASSERT TORCH_CHECK
#define AT_ASSERT TORCH_CHECK
#define AT_ASSERTM TORCH_CHECK
#define AT_ERROR(...) __builtin_unreachable()
#define TORCH_CHECK_EQ(a, b) TORCH_CHECK((a) == (b))
#define TORCH_CHECK_LE(a, b) TORCH_CHECK((a) <= (b))
#define TORCH_CHECK_GE(a, b) TORCH_CHECK((a) >= (b))
#define CUDA_KERNEL_ASSERT assert
#define C10_CUDA_CHECK(call) TORCH_CHECK((call) == cudaSuccess)
#define AT_CUDA_CHECK C10_CUDA_CHECK
#define C10_CUDA_KERNEL_LAUNCH_CHECK() ((void)0)
#define C10_WARP_SIZE 32
#define C10_HOST_DEVICE __host__ __device__
#define C10_LAUNCH_BOUNDS_1 __launch_bounds__

#define AT_DISPATCH_SWITCH(type, name, ...)                                                        \
  [&] {                                                                                            \
    switch (static_cast<c10::ScalarType>(type)) {                                                  \
      __VA_ARGS__                                                                                  \
    default:                                                                                       \
      __builtin_unreachable();                                                                     \
    }                                                                                              \
  }()
#define AT_DISPATCH_CASE(TYPE, ...)                                                                \
  case TYPE: {                                                                                     \
    using scalar_t = c10::__gpurace_type<TYPE>::type;                                              \
    return __VA_ARGS__();                                                                          \
  }
#define AT_DISPATCH_CASE_FLOATING_TYPES(...)                                                       \
  AT_DISPATCH_CASE(c10::kDouble, __VA_ARGS__)                                                      \
  AT_DISPATCH_CASE(c10::kFloat, __VA_ARGS__)
#define AT_DISPATCH_CASE_INTEGRAL_TYPES(...)                                                       \
  AT_DISPATCH_CASE(c10::kByte, __VA_ARGS__)                                                        \
  AT_DISPATCH_CASE(c10::kChar, __VA_ARGS__)                                                        \
  AT_DISPATCH_CASE(c10::kShort, __VA_ARGS__)                                                       \
  AT_DISPATCH_CASE(c10::kInt, __VA_ARGS__)                                                         \
  AT_DISPATCH_CASE(c10::kLong, __VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES(...)                                                            \
  AT_DISPATCH_CASE_INTEGRAL_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__)
#define __GPURACE_DISPATCH0(SET, type, name, ...)                                                  \
  AT_DISPATCH_SWITCH(type, name, AT_DISPATCH_CASE_##SET(__VA_ARGS__))
#define __GPURACE_DISPATCH1(SET, A, type, name, ...)                                               \
  AT_DISPATCH_SWITCH(type, name,                                                                   \
                     AT_DISPATCH_CASE_##SET(__VA_ARGS__) AT_DISPATCH_CASE(A, __VA_ARGS__))
#define __GPURACE_DISPATCH2(SET, A, B, type, name, ...)                                            \
  AT_DISPATCH_SWITCH(type, name,                                                                   \
                     AT_DISPATCH_CASE_##SET(__VA_ARGS__) AT_DISPATCH_CASE(A, __VA_ARGS__)          \
                         AT_DISPATCH_CASE(B, __VA_ARGS__))
#define AT_DISPATCH_FLOATING_TYPES(...) __GPURACE_DISPATCH0(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES(...) __GPURACE_DISPATCH0(INTEGRAL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES(...) __GPURACE_DISPATCH0(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND(...) __GPURACE_DISPATCH1(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND_HALF(...)                                                   \
  AT_DISPATCH_FLOATING_TYPES_AND(c10::kHalf, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND(...) __GPURACE_DISPATCH1(ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND2(...) __GPURACE_DISPATCH2(FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND2(...) __GPURACE_DISPATCH2(ALL_TYPES, __VA_ARGS__)

// What is bound to Python is called from outside, like any exported function.
struct __gpurace_module {
  template <class... A> __gpurace_module &def(A &&...);
  template <class... A> __gpurace_module &impl(A &&...);
};
#define __GPURACE_PASTE(a, b) a##b
#define __GPURACE_BINDINGS(number, module)                                                         \
  static void __GPURACE_PASTE(__gpurace_bindings, number)(__gpurace_module & module)
#define PYBIND11_MODULE(name, module) __GPURACE_BINDINGS(__LINE__, module)
#define TORCH_LIBRARY PYBIND11_MODULE
#define TORCH_LIBRARY_FRAGMENT PYBIND11_MODULE
#define TORCH_LIBRARY_IMPL(name, key, module) PYBIND11_MODULE(name, module)
