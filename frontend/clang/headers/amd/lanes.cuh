// HIP's shuffles and votes. They take the place of CUDA's, whose masks have 32 bits: Macros.cpp
// respells the names in the user's files. The empty packs let a file's own function win.
#pragma once

#define __GPURACE_ALL_LANES (~0ul >> (64 - __GPURACE_WAVEFRONT__))

__device__ inline unsigned __gpurace_lane() { return __gpurace_register(__GPURACE_LANE); }

/// The lanes that take part in an operation, and whether all of them must come.
struct __gpurace_lanes {
  unsigned long mask;
  bool all;

  /// Those that reach the call.
  static __device__ __gpurace_lanes present() { return {__GPURACE_ALL_LANES, false}; }
  static __device__ __gpurace_lanes named(unsigned long long mask) {
    return {static_cast<unsigned long>(mask & __GPURACE_ALL_LANES), true};
  }

  __device__ void sync(int spaces) const { __gpurace_sync_lanes(mask, all, spaces); }
  __device__ unsigned long long ballot(bool vote) const {
    return __gpurace_ballot(mask, all, vote);
  }

  /// The hardware looks only at the low bits of a lane's number.
  __device__ int read_word(int value, int lane) const {
    return __gpurace_shuffle(mask, all, value, lane & (__GPURACE_WAVEFRONT__ - 1));
  }
  __device__ unsigned short read_bits(unsigned short bits, int lane) const {
    return read_word(bits, lane);
  }
  __device__ unsigned read_bits(unsigned bits, int lane) const { return read_word(bits, lane); }
  __device__ unsigned long read_bits(unsigned long bits, int lane) const {
    const unsigned long low = read_bits(unsigned(bits), lane);
    const unsigned long high = read_bits(unsigned(bits >> 32), lane);
    return high << 32 | low;
  }
  template <class T> __device__ T read(T value, int lane) const {
    __gpurace_bits<T> bits;
    __builtin_memcpy(&bits, &value, sizeof(T));
    bits = read_bits(bits, lane);
    __builtin_memcpy(&value, &bits, sizeof(T));
    return value;
  }

  /// HIP compares with `==`, so the two zeros match. It never returns for a NaN.
  template <class T> __device__ unsigned long long match_any(T value) const {
    if (std::is_floating_point<T>::value && value == T(0))
      value = T(0);
    return __gpurace_match(mask, all, __builtin_bit_cast(__gpurace_bits<T>, value));
  }
  template <class T> __device__ unsigned long long match_all(T value, int *same) const {
    const unsigned long long equal = match_any(value), here = ballot(true);
    const bool are_numbers = !std::is_floating_point<T>::value || !ballot(value != value);
    *same = equal == here && are_numbers;
    return equal == here && are_numbers ? here : 0;
  }
};

/// On these targets, a permute stays within its half of a wavefront of 64 lanes.
__device__ inline int __gpurace_reached(int lane) {
#if __GPURACE_WAVEFRONT__ == 64 && (defined(__GFX10__) || defined(__GFX11__))
  return (__gpurace_lane() & 32) | (lane & 31);
#else
  return lane;
#endif
}

// The lane that each shuffle reads, within a segment of `width` lanes.
__device__ inline int __gpurace_source_at(int index, int width) {
  return (int(__gpurace_lane()) & ~(width - 1)) + (index & (width - 1));
}
__device__ inline int __gpurace_source_up(unsigned delta, int width) {
  const int self = __gpurace_lane(), source = self - delta;
  return source >= (self & ~(width - 1)) ? source : self;
}
__device__ inline int __gpurace_source_down(unsigned delta, int width) {
  const int self = __gpurace_lane();
  return int((self & (width - 1)) + delta) < width ? int(self + delta) : self;
}
__device__ inline int __gpurace_source_xor(int flipped, int width) {
  const int self = __gpurace_lane(), source = self ^ flipped;
  return source < ((self + width) & ~(width - 1)) ? source : self;
}

// The types that HIP has shuffles for. Any other is converted as by a call of these.
#define __GPURACE_SHUFFLED(T) __host__ __device__ T __gpurace_shuffled(T);
__GPURACE_SHUFFLED(int)
__GPURACE_SHUFFLED(unsigned)
__GPURACE_SHUFFLED(long)
__GPURACE_SHUFFLED(unsigned long)
__GPURACE_SHUFFLED(long long)
__GPURACE_SHUFFLED(unsigned long long)
__GPURACE_SHUFFLED(_Float16)
__GPURACE_SHUFFLED(float)
__GPURACE_SHUFFLED(double)

#define __GPURACE_SHUFFLE(NAME, SOURCE, OPERAND)                                                   \
  template <class T, class R = decltype(__gpurace_shuffled(std::declval<T>())), class... None>     \
  __device__ R _G##NAME(T value, OPERAND operand, int width = __GPURACE_WAVEFRONT__,               \
                                None...) {                                                         \
    return __gpurace_lanes::present().read<R>(value, __gpurace_reached(SOURCE(operand, width)));   \
  }                                                                                                \
  template <class T, class R = decltype(__gpurace_shuffled(std::declval<T>())), class... None>     \
  __device__ T _G##NAME##_sync(unsigned long long mask, T value, OPERAND operand,                  \
                                       int width = __GPURACE_WAVEFRONT__, None...) {               \
    return T(__gpurace_lanes::named(mask).read<R>(value, __gpurace_reached(SOURCE(operand, width)))); \
  }
__GPURACE_SHUFFLE(shfl, __gpurace_source_at, int)
__GPURACE_SHUFFLE(shfl_up, __gpurace_source_up, unsigned)
__GPURACE_SHUFFLE(shfl_down, __gpurace_source_down, unsigned)
__GPURACE_SHUFFLE(shfl_xor, __gpurace_source_xor, int)

#define __GPURACE_VOTE(NAME, RESULT, ...)                                                          \
  template <class... None> __device__ RESULT _G##NAME(int vote, None...) {                         \
    return __gpurace_lanes::present().__VA_ARGS__;                                                 \
  }                                                                                                \
  template <class... None>                                                                         \
  __device__ RESULT _G##NAME##_sync(unsigned long long mask, int vote, None...) {                  \
    return __gpurace_lanes::named(mask).__VA_ARGS__;                                               \
  }
__GPURACE_VOTE(ballot, unsigned long long, ballot(vote))
__GPURACE_VOTE(any, int, ballot(vote) != 0)
__GPURACE_VOTE(all, int, ballot(!vote) == 0)

template <class T, class... None>
__device__ unsigned long long _Gmatch_any(T value, None...) {
  return __gpurace_lanes::present().match_any(value);
}
template <class T, class... None>
__device__ unsigned long long _Gmatch_any_sync(unsigned long long mask, T value, None...) {
  return __gpurace_lanes::named(mask).match_any(value);
}
template <class T, class... None>
__device__ unsigned long long _Gmatch_all(T value, int *same, None...) {
  return __gpurace_lanes::present().match_all(value, same);
}
template <class T, class... None>
__device__ unsigned long long _Gmatch_all_sync(unsigned long long mask, T value, int *same,
                                                       None...) {
  return __gpurace_lanes::named(mask).match_all(value, same);
}

template <class = void> __device__ void _Gsyncwarp() {
  __gpurace_lanes::present().sync(__GPURACE_ALL_SPACES);
}
template <class = void> __device__ void _Gsyncwarp(unsigned long long mask) {
  __gpurace_lanes::named(mask).sync(__GPURACE_ALL_SPACES);
}
template <class = void> __device__ unsigned long long _Gactivemask() {
  return __gpurace_lanes::present().ballot(true);
}

__device__ inline unsigned __lane_id() { return __gpurace_lane(); }
__device__ inline uint64_t __lanemask_eq() { return 1ul << __gpurace_lane(); }
// Unlike CUDA's registers, these two hold active lanes only.
__device__ inline uint64_t __lanemask_lt() {
  return (__lanemask_eq() - 1) & __gpurace_lanes::present().ballot(true);
}
__device__ inline uint64_t __lanemask_gt() {
  return (~1ul << __gpurace_lane()) & __gpurace_lanes::present().ballot(true);
}

// For built-in headers, and for names that a macro pastes together.
#define __shfl _Gshfl
#define __shfl_up _Gshfl_up
#define __shfl_down _Gshfl_down
#define __shfl_xor _Gshfl_xor
#define __shfl_sync _Gshfl_sync
#define __shfl_up_sync _Gshfl_up_sync
#define __shfl_down_sync _Gshfl_down_sync
#define __shfl_xor_sync _Gshfl_xor_sync
#define __match_any _Gmatch_any
#define __match_any_sync _Gmatch_any_sync
#define __match_all _Gmatch_all
#define __match_all_sync _Gmatch_all_sync
#define __syncwarp _Gsyncwarp
#define __activemask _Gactivemask
#define __ballot _Gballot
#define __ballot_sync _Gballot_sync
#define __any _Gany
#define __any_sync _Gany_sync
#define __all _Gall
#define __all_sync _Gall_sync
#define __ballot64 _Gballot
