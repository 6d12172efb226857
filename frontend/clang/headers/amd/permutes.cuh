// The AMDGPU builtins that move values between lanes. What a lane gets from an inactive one is left
// to the primitive, for which it is arbitrary.
#pragma once

template <class T> __device__ T __gpurace_from_lane(T value, int lane) {
  return __gpurace_lanes::present().read(value, lane);
}

__GPURACE_BUILTIN(int, readfirstlane, (int value),
                  __gpurace_from_lane(value, __builtin_ctzl(_Gactivemask())))
// The lane's number goes through a scalar register.
__GPURACE_BUILTIN(int, readlane, (int value, int lane),
                  __gpurace_from_lane(value, __builtin_amdgcn_readfirstlane(lane)))
// This and `ds_permute` count lanes in bytes.
__GPURACE_BUILTIN(int, ds_bpermute, (int at, int value),
                  __gpurace_from_lane(value, __gpurace_reached(at >> 2)))

/// Each lane sends its value. A vote on each bit of the destinations shows who sends to this lane.
/// The highest of them wins, and without any the result is 0.
__device__ inline int __builtin_amdgcn_ds_permute(int at, int value) {
  const unsigned to = __gpurace_reached(at >> 2) & (__GPURACE_WAVEFRONT__ - 1);
  const unsigned self = __gpurace_lane();
  const auto agree = [&](unsigned bit) {
    const unsigned long set = __gpurace_lanes::present().ballot(to & bit);
    return self & bit ? set : ~set;
  };
  const unsigned long senders = __gpurace_lanes::present().ballot(true) & agree(1) & agree(2) &
                                agree(4) & agree(8) & agree(16) & agree(32);
  const int sent = __gpurace_from_lane(value, senders ? 63 - __builtin_clzl(senders) : self);
  return senders ? sent : 0;
}

/// The lane that a table of `Bits`-bit entries picks within each group of `1 << Bits` lanes.
template <int Bits> __device__ int __gpurace_source_by_table(uint64_t table) {
  const unsigned group = 1 << Bits, self = __gpurace_lane();
  return self - self % group + (table >> Bits * (self % group)) % group;
}

__device__ inline int __builtin_amdgcn_ds_swizzle(int value, int pattern) {
  if (pattern >> 8 == 0x80)
    return __gpurace_from_lane(value, __gpurace_source_by_table<2>(pattern & 0xff));
  // Rotations and FFT patterns.
  if (pattern >> 15)
    return __gpurace_arbitrary<int>();
  const int kept = 32 | (pattern & 31), set = pattern >> 5 & 31, flipped = pattern >> 10;
  return __gpurace_from_lane(value, ((__gpurace_lane() & kept) | set) ^ flipped);
}

#define __GPURACE_PERMLANE(NAME, FLIPPED)                                                          \
  __GPURACE_BUILTIN(unsigned, NAME,                                                                \
                    (unsigned, unsigned value, unsigned low, uint64_t high, bool, bool),           \
                    __gpurace_from_lane(value,                                                     \
                                        __gpurace_source_by_table<4>(high << 32 | low) ^ FLIPPED))
__GPURACE_PERMLANE(permlane16, 0)
__GPURACE_PERMLANE(permlanex16, 16)
__GPURACE_BUILTIN(unsigned, permlane64, (unsigned value),
                  __gpurace_from_lane(value, __gpurace_lane() ^ 32))
__GPURACE_BUILTIN(unsigned, mov_dpp8, (unsigned value, unsigned table),
                  __gpurace_from_lane(value, __gpurace_source_by_table<3>(table)))

/// The lane that a DPP control reads. A row has 16 lanes.
enum { __gpurace_no_lane = -1, __gpurace_unknown_lane = -2 };
__device__ inline int __gpurace_dpp_source(int control) {
  const int self = __gpurace_lane(), column = self % 16u, row = self - column;
  const int kind = control >> 4, n = control & 15, last = __GPURACE_WAVEFRONT__ - 1;
  const int none = __gpurace_no_lane, unknown = __gpurace_unknown_lane;
  return kind < 0x10        ? __gpurace_source_by_table<2>(control) // quad_perm
         : kind == 0x10     ? (column + n < 16 ? self + n : none)   // row_shl
         : kind == 0x11     ? (column >= n ? self - n : none)       // row_shr
         : kind == 0x12     ? row + (column + 16 - n) % 16          // row_ror
         : control == 0x130 ? (self < last ? self + 1 : none)       // wave_shl
         : control == 0x134 ? (self + 1) & last                     // wave_rol
         : control == 0x138 ? (self > 0 ? self - 1 : none)          // wave_shr
         : control == 0x13c ? (self + last) & last                  // wave_ror
         : control == 0x140 ? self ^ 15                             // row_mirror
         : control == 0x141 ? self ^ 7                              // row_half_mirror
         : control == 0x142 ? (row > 0 ? row - 1 : unknown)         // row_bcast:15
         : control == 0x143 ? (self > 31 ? 31 : unknown)            // row_bcast:31
         : kind == 0x15     ? row + n                               // row_share
         : kind == 0x16     ? self ^ n                              // row_xmask
                            : unknown;
}

/// A lane keeps `old` unless its row and its bank of four are enabled.
template <class Old, class T, class R = decltype(__gpurace_shuffled(std::declval<T>()))>
__device__ R __builtin_amdgcn_update_dpp(Old old, T value, int control, int rows, int banks,
                                         bool zero_if_none) {
  const unsigned self = __gpurace_lane();
  const int source = __gpurace_dpp_source(control);
  const R moved = __gpurace_from_lane<R>(value, source < 0 ? self : source);
  if ((rows != 15 && !(rows >> self / 16 & 1)) || (banks != 15 && !(banks >> self / 4 % 4 & 1)))
    return old;
  if (source == __gpurace_unknown_lane)
    return __gpurace_arbitrary<R>();
  return source != __gpurace_no_lane ? moved : zero_if_none ? R(0) : R(old);
}
template <class T, class R = decltype(__gpurace_shuffled(std::declval<T>()))>
__device__ R __builtin_amdgcn_mov_dpp(T value, int control, int rows, int banks,
                                      bool zero_if_none) {
  return __builtin_amdgcn_update_dpp(__gpurace_arbitrary<R>(), value, control, rows, banks,
                                     zero_if_none);
}

// HIP's names for some of them.
#define __hip_move_dpp __builtin_amdgcn_mov_dpp<int>
template <int Control, int Rows, int Banks, bool ZeroIfNone>
__device__ int __hip_move_dpp_N(int value) {
  return __hip_move_dpp(value, Control, Rows, Banks, ZeroIfNone);
}
#define __GPURACE_HIP_PERMUTES(SUFFIX, T)                                                          \
  __device__ inline T __hip_ds_bpermute##SUFFIX(int at, T value) {                                 \
    return __gpurace_from_lane(value, __gpurace_reached(at >> 2));                                 \
  }                                                                                                \
  __device__ inline T __hip_ds_permute##SUFFIX(int at, T value) {                                  \
    return __builtin_bit_cast(T, __builtin_amdgcn_ds_permute(at, __builtin_bit_cast(int, value))); \
  }                                                                                                \
  __device__ inline T __hip_ds_swizzle##SUFFIX(T value, int pattern) {                             \
    const int bits = __builtin_bit_cast(int, value);                                               \
    return __builtin_bit_cast(T, __builtin_amdgcn_ds_swizzle(bits, pattern));                      \
  }
__GPURACE_HIP_PERMUTES(, unsigned)
__GPURACE_HIP_PERMUTES(f, float)
