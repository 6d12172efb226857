// The library that kernels written for GPUVerify expect, much of which left CUDA with version 12.
// Functions are templates, so that a file's own function of the same name wins.
#pragma once

#define __GPURACE_INLINE static __device__ __forceinline__

typedef unsigned char uchar;

// Vectors

template <class V> struct __gpurace_vector {};
#define __GPURACE_VECTOR(V, N)                                                                     \
  template <> struct __gpurace_vector<V##N> {                                                      \
    using type = V##N;                                                                             \
    using scalar = decltype(V##N::x);                                                              \
  };
#define __GPURACE_VECTORS(V) __GPURACE_VECTOR(V, 2) __GPURACE_VECTOR(V, 3) __GPURACE_VECTOR(V, 4)
__GPURACE_VECTORS(char)
__GPURACE_VECTORS(uchar)
__GPURACE_VECTORS(short)
__GPURACE_VECTORS(ushort)
__GPURACE_VECTORS(int)
__GPURACE_VECTORS(uint)
__GPURACE_VECTORS(long)
__GPURACE_VECTORS(ulong)
__GPURACE_VECTORS(float)
__GPURACE_VECTORS(double)
template <class V> using __gpurace_same = typename __gpurace_vector<V>::type;
template <class V> using __gpurace_scalar = typename __gpurace_vector<V>::scalar;
template <class V> constexpr int __gpurace_lanes = sizeof(V) / sizeof(V::x);

// A function whose result has the value `LANE(c)` in each lane `c`.
#define __GPURACE_LANEWISE(NAME, LANE, ...)                                                        \
  template <class V> __GPURACE_INLINE __gpurace_same<V> NAME(__VA_ARGS__) {                        \
    V r;                                                                                           \
    r.x = LANE(NAME, x);                                                                           \
    r.y = LANE(NAME, y);                                                                           \
    if constexpr (__gpurace_lanes<V> > 2)                                                          \
      r.z = LANE(NAME, z);                                                                         \
    if constexpr (__gpurace_lanes<V> > 3)                                                          \
      r.w = LANE(NAME, w);                                                                         \
    return r;                                                                                      \
  }
#define __GPURACE_SPLAT(F, c) a
#define __GPURACE_CALL1(F, c) F(a.c)
#define __GPURACE_CALL2(F, c) F(a.c, b.c)
__GPURACE_LANEWISE(__gpurace_splat, __GPURACE_SPLAT, __gpurace_scalar<V> a)

#define __GPURACE_OPERATOR(OP, NAME)                                                               \
  template <class T, class = decltype(T(0) OP T(1))> __GPURACE_INLINE T NAME(T a, T b) {           \
    return a OP b;                                                                                 \
  }                                                                                                \
  __GPURACE_LANEWISE(NAME, __GPURACE_CALL2, V a, V b)                                              \
  template <class V> __GPURACE_INLINE __gpurace_same<V> operator OP(V a, V b) {                    \
    return NAME(a, b);                                                                             \
  }                                                                                                \
  template <class V> __GPURACE_INLINE V operator OP(V a, __gpurace_scalar<V> b) {                  \
    return NAME(a, __gpurace_splat<V>(b));                                                         \
  }                                                                                                \
  template <class V> __GPURACE_INLINE V operator OP(__gpurace_scalar<V> a, V b) {                  \
    return NAME(__gpurace_splat<V>(a), b);                                                         \
  }                                                                                                \
  template <class V, class B>                                                                      \
  __GPURACE_INLINE auto operator OP## = (V & a, B b)->decltype(a = __gpurace_same<V>() OP b) {     \
    return a = a OP b;                                                                             \
  }
__GPURACE_OPERATOR(+, __gpurace_add)
__GPURACE_OPERATOR(-, __gpurace_subtract)
__GPURACE_OPERATOR(*, __gpurace_multiply)
__GPURACE_OPERATOR(/, __gpurace_divide)
template <class V> __GPURACE_INLINE __gpurace_same<V> operator-(V a) { return 0 - a; }

__GPURACE_LANEWISE(min, __GPURACE_CALL2, V a, V b)
__GPURACE_LANEWISE(max, __GPURACE_CALL2, V a, V b)
__GPURACE_LANEWISE(fminf, __GPURACE_CALL2, V a, V b)
__GPURACE_LANEWISE(fmaxf, __GPURACE_CALL2, V a, V b)
__GPURACE_LANEWISE(floorf, __GPURACE_CALL1, V a)
__GPURACE_LANEWISE(fabs, __GPURACE_CALL1, V a)

template <class V> __GPURACE_INLINE __gpurace_scalar<V> dot(V a, V b) {
  V product = __gpurace_multiply(a, b);
  __gpurace_scalar<V> sum = product.x + product.y;
  if constexpr (__gpurace_lanes<V> > 2)
    sum += product.z;
  if constexpr (__gpurace_lanes<V> > 3)
    sum += product.w;
  return sum;
}
template <class V> __GPURACE_INLINE __gpurace_scalar<V> length(V a) { return sqrtf(dot(a, a)); }
template <class V> __GPURACE_INLINE __gpurace_same<V> normalize(V a) { return a / length(a); }
template <class V> __GPURACE_INLINE __gpurace_same<V> cross(V a, V b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
template <class V> __GPURACE_INLINE V lerp(V a, V b, float t) { return a + (b - a) * t; }
template <class V> __GPURACE_INLINE V clamp(V a, V low, V high) { return max(low, min(a, high)); }
template <class V>
__GPURACE_INLINE V clamp(V a, __gpurace_scalar<V> low, __gpurace_scalar<V> high) {
  return clamp(a, __gpurace_splat<V>(low), __gpurace_splat<V>(high));
}
template <class = void> __GPURACE_INLINE float saturate(float a) { return __saturatef(a); }

// The lanes of `a`, and `rest` in those that it lacks.
template <class R, class V> __GPURACE_INLINE R __gpurace_resize(V a, __gpurace_scalar<R> rest) {
  R r = __gpurace_splat<R>(rest);
  r.x = a.x;
  r.y = a.y;
  if constexpr (__gpurace_lanes<R> > 2 && __gpurace_lanes<V> > 2)
    r.z = a.z;
  if constexpr (__gpurace_lanes<R> > 3 && __gpurace_lanes<V> > 3)
    r.w = a.w;
  return r;
}
#define __GPURACE_MAKE(R)                                                                          \
  template <class = void> __GPURACE_INLINE R make_##R(__gpurace_scalar<R> a) {                     \
    return __gpurace_splat<R>(a);                                                                  \
  }                                                                                                \
  template <class V, class = __gpurace_same<V>>                                                    \
  __GPURACE_INLINE R make_##R(V a, __gpurace_scalar<R> rest = 0) {                                 \
    return __gpurace_resize<R>(a, rest);                                                           \
  }
#define __GPURACE_MAKES(R) __GPURACE_MAKE(R##2) __GPURACE_MAKE(R##3) __GPURACE_MAKE(R##4)
__GPURACE_MAKES(int)
__GPURACE_MAKES(uint)
__GPURACE_MAKES(float)

// Texture and surface references: variables that hold the handle of an object.

template <class T, int Shape = 1, cudaTextureReadMode Mode = cudaReadModeElementType>
struct __attribute__((device_builtin_texture_type)) texture {
  cudaTextureObject_t __handle;
};
template <class T, int Shape = 1> struct __attribute__((device_builtin_surface_type)) surface {
  cudaSurfaceObject_t __handle;
};

// Clang lowers these types to a bare integer, whose member cannot be named.
__GPURACE_INLINE unsigned long long __gpurace_handle(const void *reference) {
  return *static_cast<const unsigned long long *>(reference);
}

template <class T, cudaTextureReadMode Mode, class = T> struct __gpurace_texel {
  using type = T;
};
template <class T, class U> struct __gpurace_texel<T, cudaReadModeNormalizedFloat, U> {
  static __device__ float4 widen(uchar4), widen(char4), widen(ushort4), widen(short4);
  static __device__ float2 widen(uchar2), widen(char2), widen(ushort2), widen(short2);
  static __device__ float widen(float);
  using type = decltype(widen(T()));
};
// A texture holds any value, so only the size of the result matters.
template <class R> __GPURACE_INLINE R __gpurace_from_words(uint4 words) {
  if constexpr (sizeof(R) > sizeof(words)) {
    return __gpurace_resize<R>(words, 0);
  } else {
    R r;
    __builtin_memcpy(&r, &words, sizeof(r));
    return r;
  }
}
#define __GPURACE_FETCH(NAME)                                                                      \
  template <class T, int Shape, cudaTextureReadMode Mode, class... Coordinates>                    \
  __GPURACE_INLINE auto NAME(const texture<T, Shape, Mode> &from, Coordinates... at) {                    \
    return __gpurace_from_words<typename __gpurace_texel<T, Mode>::type>(                          \
        NAME<uint4>(__gpurace_handle(&from), at...));                                                        \
  }
__GPURACE_FETCH(tex1Dfetch)
__GPURACE_FETCH(tex1D)
__GPURACE_FETCH(tex2D)
__GPURACE_FETCH(tex3D)
__GPURACE_FETCH(tex1DLayered)
__GPURACE_FETCH(tex2DLayered)
__GPURACE_FETCH(texCubemap)
__GPURACE_FETCH(texCubemapLayered)
__GPURACE_FETCH(tex1DLod)
__GPURACE_FETCH(tex2DLod)
__GPURACE_FETCH(tex3DLod)
__GPURACE_FETCH(tex2DGrad)
template <class T, int Shape, cudaTextureReadMode Mode>
__GPURACE_INLINE auto tex2Dgather(const texture<T, Shape, Mode> &from, float x, float y, int lane = 0) {
  uint4 words = tex2Dgather<uint4>(__gpurace_handle(&from), x, y, lane);
  if constexpr (Mode == cudaReadModeNormalizedFloat || __is_same(T, float))
    return __gpurace_from_words<float4>(words);
  else if constexpr (sizeof(T) == 1)
    return __gpurace_from_words<uchar4>(words);
  else
    return words;
}

#define __GPURACE_SURFACE(NAME, Y, Z, ...)                                                         \
  template <class T, int Shape>                                                                    \
  __GPURACE_INLINE void NAME##write(T value, const surface<void, Shape> &to, __VA_ARGS__,                 \
                                    cudaSurfaceBoundaryMode = cudaBoundaryModeTrap) {              \
    *static_cast<T *>(__gpurace_surface_cell(__gpurace_handle(&to), x, Y, Z)) = value;                       \
  }                                                                                                \
  template <class T, int Shape>                                                                    \
  __GPURACE_INLINE T NAME##read(const surface<void, Shape> &from, __VA_ARGS__,                            \
                                cudaSurfaceBoundaryMode = cudaBoundaryModeTrap) {                  \
    return *static_cast<T *>(__gpurace_surface_cell(__gpurace_handle(&from), x, Y, Z));                      \
  }                                                                                                \
  template <class T, int Shape>                                                                    \
  __GPURACE_INLINE void NAME##read(T *value, const surface<void, Shape> &from, __VA_ARGS__,               \
                                   cudaSurfaceBoundaryMode = cudaBoundaryModeTrap) {               \
    *value = *static_cast<T *>(__gpurace_surface_cell(__gpurace_handle(&from), x, Y, Z));                    \
  }
__GPURACE_SURFACE(surf1D, 0, 0, int x)
__GPURACE_SURFACE(surf2D, y, 0, int x, int y)
__GPURACE_SURFACE(surf3D, y, z, int x, int y, int z)
__GPURACE_SURFACE(surf1DLayered, 0, layer, int x, int layer)
__GPURACE_SURFACE(surf2DLayered, y, layer, int x, int y, int layer)

// Warp functions from before they took a mask.

#define __shfl(...) __shfl_sync(__activemask(), __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(__activemask(), __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(__activemask(), __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(__activemask(), __VA_ARGS__)
#define __ballot(...) __ballot_sync(__activemask(), __VA_ARGS__)
#define __any(...) __any_sync(__activemask(), __VA_ARGS__)
#define __all(...) __all_sync(__activemask(), __VA_ARGS__)

// cuRAND. A draw updates the generator's state, and gives any value.

#define CURAND_KERNEL_H_
struct curandStateXORWOW {
  unsigned __words[12];
};
typedef curandStateXORWOW curandState, curandState_t, curandStateXORWOW_t;

__GPURACE_INLINE void curand_init(unsigned long long seed, unsigned long long sequence,
                                  unsigned long long offset, curandState *state) {
  state->__words[0] = seed + sequence + offset;
}
__GPURACE_INLINE unsigned __gpurace_draw(curandState *state) {
  return state->__words[0] += clock();
}
#ifdef CURAND_MTGP32_KERNEL_H
// The threads of a block share this generator, which keeps their draws apart itself.
__GPURACE_INLINE unsigned __gpurace_draw(curandStateMtgp32_t *) { return clock(); }
#endif
#define curand(state) __gpurace_draw(state)
#define curand_uniform(state) ((__gpurace_draw(state) + 1.0f) * 0x1p-32f)
#define curand_uniform_double(state) ((__gpurace_draw(state) + 1.0) * 0x1p-32)
#define curand_normal(state) normcdfinvf(curand_uniform(state))
#define curand_normal_double(state) normcdfinv(curand_uniform_double(state))
