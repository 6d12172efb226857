// GPUVerify's annotations, for CUDA and for OpenCL C. Facts keep their meaning; what only guided
// its engine is dropped.
#pragma once

#define __implies(condition, fact) (!(condition) || (fact))
#define __ite(condition, yes, no) ((condition) ? (yes) : (no))
// A fact is assumed only where it is reached, which is where a thread is enabled.
#define __enabled() true

#define __other_int(...) ((__typeof__(+(__VA_ARGS__)))__gpurace_other(__VA_ARGS__))
#define __other_bool(...) (__gpurace_other((bool)(__VA_ARGS__)) != 0)
#define __uniform_int(...) ((__VA_ARGS__) == __other_int(__VA_ARGS__))
#define __uniform_bool(...) ((bool)(__VA_ARGS__) == __other_bool(__VA_ARGS__))
#define __distinct_int(...) (!__uniform_int(__VA_ARGS__))
#define __distinct_bool(...) (!__uniform_bool(__VA_ARGS__))
#ifdef __cplusplus
#define __same_group                                                                               \
  (__uniform_int(blockIdx.x) && __uniform_int(blockIdx.y) && __uniform_int(blockIdx.z))
#else
#define __same_group                                                                               \
  (__uniform_int(get_group_id(0)) && __uniform_int(get_group_id(1)) &&                             \
   __uniform_int(get_group_id(2)))
#endif

#define __is_pow2(x) ((((x) & ((x) - 1)) == 0))
#define __mod_pow2(x, y) ((x) & ((y) - 1))
#define __gpurace_word(x) ((unsigned)(x) + (size_t)0)
#define __gpurace_sum(a, b, c, d, e, f, ...)                                                       \
  (__gpurace_word(a) + __gpurace_word(b) + __gpurace_word(c) + __gpurace_word(d) +                 \
   __gpurace_word(e) + __gpurace_word(f))
#define __add_noovfl(...) (__gpurace_sum(__VA_ARGS__, 0, 0, 0, 0, 0) <= 0xffffffffU)

// Terms about the engine's own state. A fact that mentions one is dropped as a whole.
#define __read(...) __gpurace_engine_state()
#define __write(...) __gpurace_engine_state()
#define __no_read(...) __gpurace_engine_state()
#define __no_write(...) __gpurace_engine_state()
#define __read_implies(...) __gpurace_engine_state()
#define __write_implies(...) __gpurace_engine_state()
#define __read_offset_bytes(...) __gpurace_engine_state()
#define __write_offset_bytes(...) __gpurace_engine_state()
#define __ptr_offset_bytes(...) __gpurace_engine_state()
#define __ptr_base(...) __gpurace_engine_state()

#ifdef __cplusplus
__device__ int __gpurace_engine_state();
constexpr bool __gpurace_starts_with(const char *text, const char *start) {
  return !*start || (*text == *start && __gpurace_starts_with(text + 1, start + 1));
}
constexpr bool __gpurace_mentions_engine(const char *text) {
  for (; *text; ++text)
    if (__gpurace_starts_with(text, "__gpurace_engine_state"))
      return true;
  return false;
}
template <bool Value> struct __gpurace_constant {
  static constexpr bool value = Value;
};
#define __gpurace_state(...)                                                                       \
  (__gpurace_constant<__gpurace_mentions_engine(#__VA_ARGS__)>::value                              \
       ? (void)0                                                                                   \
       : __gpurace_assume(static_cast<bool>(__VA_ARGS__)))
#else
// C cannot search a string while compiling. But to mention a struct declares it in the current
// scope, and two inner scopes mean the same struct only if one around them has declared it.
int __gpurace_engine_value(void *);
#define __gpurace_engine_state() __gpurace_engine_value((void *)(struct __gpurace_engine *)0)
#define __gpurace_engine_type __typeof__(({ (struct __gpurace_engine *)0; }))
#define __gpurace_state(...)                                                                       \
  ({                                                                                               \
    (void)sizeof((bool)(__VA_ARGS__));                                                             \
    if (!__builtin_types_compatible_p(__gpurace_engine_type, __gpurace_engine_type))               \
      __gpurace_assume((bool)(__VA_ARGS__));                                                       \
    (void)0;                                                                                       \
  })
#endif
#undef __requires
#undef __assume
#define __requires(...) __gpurace_state(__VA_ARGS__)
#define __assume(...) __gpurace_state(__VA_ARGS__)
#define __global_requires(...) __gpurace_state(__VA_ARGS__)

// Every kernel calls the functions of this name first.
#ifdef __cplusplus
#define __GPURACE_AXIOM __attribute__((used)) static __device__
#else
#define __GPURACE_AXIOM __attribute__((used, overloadable)) static
#endif
#define __axiom(...)                                                                               \
  __GPURACE_AXIOM void __gpurace_axiom(char (*__tag)[__COUNTER__ + 1]) {                           \
    __gpurace_state(__VA_ARGS__);                                                                  \
  }

// Pointer arguments are distinct arrays already.
#define __requires_fresh_array(...) ((void)0)
#define __invariant(...) ((void)0)
#define __global_invariant(...) ((void)0)
#define __candidate_invariant(...) ((void)0)
#define __candidate_global_invariant(...) ((void)0)
#define __function_wide_invariant(...) ((void)0)
#define __function_wide_candidate_invariant(...) ((void)0)
#define __assert(...) ((void)0)
#define __global_assert(...) ((void)0)
#define __ensures(...) ((void)0)
#define __global_ensures(...) ((void)0)
#define __reads_from(...) ((void)0)
#define __writes_to(...) ((void)0)
#define __non_temporal_loads_begin() ((void)0)
#define __non_temporal_loads_end() ((void)0)
