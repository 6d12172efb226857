// HIP's operators on `float4` and its kin, which are CUDA's plain structs here. All are templates,
// so that a file's own operator wins.
#pragma once

#define __GPURACE_BOTH __host__ __device__ constexpr

/// Has members only for the vector types.
template <class V> struct __gpurace_vector {};
template <class T, int Count> struct __gpurace_vector_of;

#define __GPURACE_FIELDS_1(EACH) EACH(x)
#define __GPURACE_FIELDS_2(EACH) EACH(x), EACH(y)
#define __GPURACE_FIELDS_3(EACH) EACH(x), EACH(y), EACH(z)
#define __GPURACE_FIELDS_4(EACH) EACH(x), EACH(y), EACH(z), EACH(w)
#define __GPURACE_SCALAR(FIELD) decltype(type::FIELD)(scalar)
#define __GPURACE_APPLIED(FIELD) Operation::apply(a.FIELD, b.FIELD)
#define __GPURACE_EQUAL(FIELD) a.FIELD == b.FIELD
__GPURACE_BOTH bool __gpurace_and(bool x, bool y = true, bool z = true, bool w = true) {
  return x & y & z & w;
}

#define __GPURACE_VECTOR(V, T, COUNT)                                                              \
  template <> struct __gpurace_vector_of<T, COUNT> : __gpurace_as<V> {};                           \
  template <> struct __gpurace_vector<V> {                                                         \
    typedef V type;                                                                                \
    static __GPURACE_BOTH const V &from(const V &vector) { return vector; }                        \
    static __GPURACE_BOTH V from(T scalar) {                                                       \
      return {__GPURACE_FIELDS_##COUNT(__GPURACE_SCALAR)};                                         \
    }                                                                                              \
    template <class Operation> static __GPURACE_BOTH V zip(const V &a, const V &b) {               \
      return {__GPURACE_FIELDS_##COUNT(__GPURACE_APPLIED)};                                        \
    }                                                                                              \
    static __GPURACE_BOTH bool equal(const V &a, const V &b) {                                     \
      return __gpurace_and(__GPURACE_FIELDS_##COUNT(__GPURACE_EQUAL));                             \
    }                                                                                              \
  };
#define __GPURACE_VECTORS(NAME, T)                                                                 \
  __GPURACE_VECTOR(NAME##1, T, 1)                                                                  \
  __GPURACE_VECTOR(NAME##2, T, 2)                                                                  \
  __GPURACE_VECTOR(NAME##3, T, 3)                                                                  \
  __GPURACE_VECTOR(NAME##4, T, 4)
__GPURACE_VECTORS(char, char)
__GPURACE_VECTORS(uchar, unsigned char)
__GPURACE_VECTORS(short, short)
__GPURACE_VECTORS(ushort, unsigned short)
__GPURACE_VECTORS(int, int)
__GPURACE_VECTORS(uint, unsigned)
__GPURACE_VECTORS(long, long)
__GPURACE_VECTORS(ulong, unsigned long)
__GPURACE_VECTORS(longlong, long long)
__GPURACE_VECTORS(ulonglong, unsigned long long)
__GPURACE_VECTORS(float, float)
__GPURACE_VECTORS(double, double)

template <class T, int Count> using HIP_vector_type = typename __gpurace_vector_of<T, Count>::type;

/// The vector type of an operation on two equal vectors, or on a vector and a number.
template <class A, class B, bool = std::is_arithmetic<A>::value || std::is_enum<A>::value,
          bool = std::is_arithmetic<B>::value || std::is_enum<B>::value>
struct __gpurace_operands {};
template <class V> struct __gpurace_operands<V, V, false, false> : __gpurace_vector<V> {};
template <class V, class B> struct __gpurace_operands<V, B, false, true> : __gpurace_vector<V> {};
template <class A, class V> struct __gpurace_operands<A, V, true, false> : __gpurace_vector<V> {};

#define __GPURACE_OPERATOR(NAME, SIGN)                                                             \
  struct __gpurace_##NAME {                                                                        \
    template <class T> static __GPURACE_BOTH T apply(T a, T b) { return a SIGN b; }                \
  };                                                                                               \
  template <class A, class B, class Of = __gpurace_operands<A, B>>                                 \
  __GPURACE_BOTH typename Of::type operator SIGN(const A &a, const B &b) {                         \
    return Of::template zip<__gpurace_##NAME>(Of::from(a), Of::from(b));                           \
  }                                                                                                \
  template <class V, class B, class = typename __gpurace_operands<V, B>::type>                     \
  __host__ __device__ typename __gpurace_vector<V>::type &operator SIGN##=(V &a, const B &b) {     \
    return a = a SIGN b;                                                                           \
  }
__GPURACE_OPERATOR(plus, +)
__GPURACE_OPERATOR(minus, -)
__GPURACE_OPERATOR(times, *)
__GPURACE_OPERATOR(quotient, /)
__GPURACE_OPERATOR(remainder, %)
__GPURACE_OPERATOR(bit_and, &)
__GPURACE_OPERATOR(bit_or, |)
__GPURACE_OPERATOR(bit_xor, ^)
__GPURACE_OPERATOR(shift_left, <<)
__GPURACE_OPERATOR(shift_right, >>)

template <class A, class B, class Of = __gpurace_operands<A, B>, class = typename Of::type>
__GPURACE_BOTH bool operator==(const A &a, const B &b) {
  return Of::equal(Of::from(a), Of::from(b));
}
template <class A, class B, class Of = __gpurace_operands<A, B>, class = typename Of::type>
__GPURACE_BOTH bool operator!=(const A &a, const B &b) {
  return !Of::equal(Of::from(a), Of::from(b));
}

template <class V> __GPURACE_BOTH typename __gpurace_vector<V>::type operator-(const V &a) {
  return a * -1;
}
template <class V> __GPURACE_BOTH typename __gpurace_vector<V>::type operator~(const V &a) {
  return a ^ -1;
}

#define __GPURACE_STEP(TWICE, SIGN)                                                                \
  template <class V>                                                                               \
  __host__ __device__ typename __gpurace_vector<V>::type &operator TWICE(V &a) {                   \
    return a = a SIGN 1;                                                                           \
  }                                                                                                \
  template <class V>                                                                               \
  __host__ __device__ typename __gpurace_vector<V>::type operator TWICE(V &a, int) {               \
    const V old = a;                                                                               \
    a = old SIGN 1;                                                                                \
    return old;                                                                                    \
  }
__GPURACE_STEP(++, +)
__GPURACE_STEP(--, -)
