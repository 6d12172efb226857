// Clang's builtins for AMDGPU, but for buffers, matrices and permutes. Each value is exact or
// arbitrary. A builtin that is in none of these files makes a kernel `unknown`. So does
// `s_waitcnt`, on purpose: programs use it as a fence, and the memory model does not.
#pragma once

#define __GPURACE_BUILTIN(RESULT, NAME, PARAMETERS, ...)                                           \
  __device__ inline RESULT __builtin_amdgcn_##NAME PARAMETERS { return __VA_ARGS__; }
#define __GPURACE_ARBITRARY(RESULT, NAME, PARAMETERS)                                              \
  __GPURACE_BUILTIN(RESULT, NAME, PARAMETERS, __gpurace_arbitrary<RESULT>())
#define __GPURACE_NO_EFFECT(NAME, PARAMETERS) __GPURACE_BUILTIN(void, NAME, PARAMETERS, )

// Ids and sizes. The grid is counted in threads.
#define __GPURACE_AXIS(A)                                                                          \
  __GPURACE_BUILTIN(unsigned, workitem_id_##A, (), threadIdx.A)                                    \
  __GPURACE_BUILTIN(unsigned, workgroup_id_##A, (), blockIdx.A)                                    \
  __GPURACE_BUILTIN(unsigned short, workgroup_size_##A, (), blockDim.A)                            \
  __GPURACE_BUILTIN(unsigned, grid_size_##A, (), gridDim.A * blockDim.A)
__GPURACE_AXIS(x)
__GPURACE_AXIS(y)
__GPURACE_AXIS(z)
__GPURACE_BUILTIN(unsigned, wavefrontsize, (), __GPURACE_WAVEFRONT__)

/// How many of the lowest `count` bits are set. A full mask gives a lane's number as a plain term.
__device__ inline unsigned __gpurace_count_below(unsigned mask, unsigned count) {
  return mask == ~0u ? count : __popc(mask & ((1ul << count) - 1));
}
__GPURACE_BUILTIN(unsigned, mbcnt_lo, (unsigned mask, unsigned base),
                  base + __gpurace_count_below(mask, min(__gpurace_lane(), 32u)))
__GPURACE_BUILTIN(unsigned, mbcnt_hi, (unsigned mask, unsigned base),
                  base + __gpurace_count_below(mask, max(__gpurace_lane(), 32u) - 32))
#define __mbcnt_lo __builtin_amdgcn_mbcnt_lo
#define __mbcnt_hi __builtin_amdgcn_mbcnt_hi

// Barriers order no memory by themselves.
__GPURACE_BUILTIN(void, s_barrier, (), __gpurace_barrier(__GPURACE_AS_FENCED))
__GPURACE_BUILTIN(void, wave_barrier, (), __gpurace_lanes::present().sync(__GPURACE_AS_FENCED))

__device__ inline void abort() { __builtin_trap(); }

// Hints to the compiler and to the scheduler.
__GPURACE_NO_EFFECT(sched_barrier, (int))
__GPURACE_NO_EFFECT(sched_group_barrier, (int, int, int))
__GPURACE_NO_EFFECT(iglp_opt, (int))
__GPURACE_NO_EFFECT(s_sleep, (int))
__GPURACE_NO_EFFECT(s_setprio, (short))

// Scopes and spaces are named by strings, which are read at compile time. An unknown one gives -1.
#define __GPURACE_IS(TEXT) (__builtin_strcmp(name, TEXT) == 0)
constexpr int __gpurace_scope_named(const char *name) {
  return __GPURACE_IS("")               ? __GPURACE_SYSTEM
         : __GPURACE_IS("agent")        ? __GPURACE_DEVICE
         : __GPURACE_IS("workgroup")    ? __GPURACE_BLOCK
         : __GPURACE_IS("wavefront")    ? __GPURACE_LANES
         : __GPURACE_IS("singlethread") ? __GPURACE_THREAD
                                        : -1;
}
constexpr int __gpurace_space_named(const char *name) {
  return __GPURACE_IS("local") ? __GPURACE_SHARED : __GPURACE_IS("global") ? __GPURACE_GLOBAL : -1;
}
#undef __GPURACE_IS
constexpr int __gpurace_spaces_named() { return __GPURACE_ALL_SPACES; }
constexpr int __gpurace_spaces_named(const char *one, const char *other = nullptr) {
  return __gpurace_space_named(one) | (other ? __gpurace_space_named(other) : 0);
}

/// A scope that ends in "-one-as" orders each space only with atomics in that space. No primitive
/// says that, so it is among the unknown ones.
template <int Scope, int Spaces> __device__ void __gpurace_named_fence(int order) {
  if (Scope < 0 || Spaces < 0)
    __gpurace_unsupported("a fence whose scope or address space is not modelled");
  else
    __gpurace_fence(order, Scope, Spaces);
}
#define __builtin_amdgcn_fence(ORDER, SCOPE, ...)                                                  \
  (__gpurace_named_fence<__gpurace_scope_named(SCOPE), __gpurace_spaces_named(__VA_ARGS__)>(ORDER))

template <class T, int Operation, int Scope>
__device__ T __gpurace_wrap(volatile void *cell, T limit, int order) {
  if (Scope < 0)
    return __gpurace_unsupported("an atomic whose scope is not modelled"), 0;
  return __gpurace_update<Operation>((volatile T *)cell, limit, order, Scope);
}
#define __GPURACE_WRAP(T, WAY, CELL, LIMIT, ORDER, SCOPE)                                          \
  (__gpurace_wrap<T, __GPURACE_WRAPPING_##WAY, __gpurace_scope_named(SCOPE)>(CELL, LIMIT, ORDER))
#define __builtin_amdgcn_atomic_inc32(...) __GPURACE_WRAP(uint32_t, INCREMENT, __VA_ARGS__)
#define __builtin_amdgcn_atomic_dec32(...) __GPURACE_WRAP(uint32_t, DECREMENT, __VA_ARGS__)
#define __builtin_amdgcn_atomic_inc64(...) __GPURACE_WRAP(uint64_t, INCREMENT, __VA_ARGS__)
#define __builtin_amdgcn_atomic_dec64(...) __GPURACE_WRAP(uint64_t, DECREMENT, __VA_ARGS__)

// Votes.
__GPURACE_BUILTIN(uint32_t, ballot_w32, (bool vote), __gpurace_lanes::present().ballot(vote))
__GPURACE_BUILTIN(uint64_t, ballot_w64, (bool vote), __gpurace_lanes::present().ballot(vote))
__GPURACE_BUILTIN(bool, inverse_ballot_w32, (uint32_t mask), uint64_t(mask) >> __gpurace_lane() & 1)
__GPURACE_BUILTIN(bool, inverse_ballot_w64, (uint64_t mask), mask >> __gpurace_lane() & 1)
__GPURACE_BUILTIN(uint64_t, read_exec, (), _Gactivemask())
__GPURACE_BUILTIN(unsigned, read_exec_lo, (), _Gactivemask())
__GPURACE_BUILTIN(unsigned, read_exec_hi, (), _Gactivemask() >> 32)

/// The predicates are numbered as those of LLVM's `icmp`, and they alone decide on the sign.
template <class U> __device__ uint64_t __gpurace_compare(U a, U b, int predicate) {
  typedef typename std::make_signed<U>::type S;
  const int p = predicate;
  if (p < 32 || p > 41)
    return __gpurace_arbitrary<uint64_t>();
  const bool less = p >= 38 ? S(a) < S(b) : a < b;
  return __gpurace_lanes::present().ballot(p == 32              ? a == b
                                           : p == 33            ? a != b
                                           : p == 34 || p == 38 ? !less && a != b
                                           : p == 35 || p == 39 ? !less
                                           : p == 36 || p == 40 ? less
                                                                : less || a == b);
}
#define __GPURACE_COMPARISON(NAME, T, U)                                                           \
  __GPURACE_BUILTIN(uint64_t, NAME, (T a, T b, int how), __gpurace_compare<U>(a, b, how))
__GPURACE_COMPARISON(uicmp, uint32_t, uint32_t)
__GPURACE_COMPARISON(sicmp, int32_t, uint32_t)
__GPURACE_COMPARISON(uicmpl, uint64_t, uint64_t)
__GPURACE_COMPARISON(sicmpl, int64_t, uint64_t)

// Bits.
__GPURACE_BUILTIN(unsigned, ubfe, (unsigned word, unsigned offset, unsigned width),
                  __bitextract_u32(word, offset, width))
__device__ inline unsigned __builtin_amdgcn_sbfe(unsigned word, unsigned offset, unsigned width) {
  const unsigned spare = 32 - width % 32;
  return spare == 32 ? 0 : int(unsigned(int(word) >> offset % 32) << spare) >> spare;
}
__GPURACE_BUILTIN(unsigned, alignbit, (unsigned high, unsigned low, unsigned shift),
                  (uint64_t(high) << 32 | low) >> shift % 32)
/// A selector below 8 picks a byte. The next four spread a sign, 12 gives zeros and the rest ones.
__device__ inline unsigned __gpurace_pick_byte(uint64_t bytes, unsigned char selector) {
  return selector < 8    ? bytes >> 8 * selector & 0xff
         : selector < 12 ? (bytes >> (16 * (selector - 8) + 15) & 1) * 0xff
                         : (selector > 12) * 0xff;
}
__device__ inline unsigned __builtin_amdgcn_perm(unsigned high, unsigned low, unsigned selectors) {
  const uint64_t bytes = uint64_t(high) << 32 | low;
  return __gpurace_pick_byte(bytes, selectors) | __gpurace_pick_byte(bytes, selectors >> 8) << 8 |
         __gpurace_pick_byte(bytes, selectors >> 16) << 16 |
         __gpurace_pick_byte(bytes, selectors >> 24) << 24;
}

// Floats. The hardware only approximates most of these.
__GPURACE_BUILTIN(float, ldexpf, (float x, int exponent), ldexpf(x, exponent))
__GPURACE_BUILTIN(double, ldexp, (double x, int exponent), ldexp(x, exponent))
__GPURACE_BUILTIN(float, fmed3f, (float a, float b, float c),
                  a != a || b != b || c != c ? __gpurace_arbitrary<float>()
                                             : fmaxf(fminf(a, b), fminf(fmaxf(a, b), c)))
__GPURACE_ARBITRARY(float, rcpf, (float))
__GPURACE_ARBITRARY(float, rsqf, (float))
__GPURACE_ARBITRARY(float, sqrtf, (float))
__GPURACE_ARBITRARY(float, sinf, (float))
__GPURACE_ARBITRARY(float, cosf, (float))
__GPURACE_ARBITRARY(float, logf, (float))
__GPURACE_ARBITRARY(float, exp2f, (float))
__GPURACE_ARBITRARY(float, fractf, (float))
__GPURACE_ARBITRARY(double, rcp, (double))
__GPURACE_ARBITRARY(double, rsq, (double))
__GPURACE_ARBITRARY(double, sqrt, (double))
__GPURACE_ARBITRARY(double, fract, (double))

// Clocks and hardware registers.
__GPURACE_BUILTIN(uint64_t, s_memtime, (), clock64())
__GPURACE_BUILTIN(uint64_t, s_memrealtime, (), clock64())
__GPURACE_ARBITRARY(unsigned, s_getreg, (int))
