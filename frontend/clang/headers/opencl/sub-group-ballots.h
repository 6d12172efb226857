// cl_khr_subgroup_ballot and cl_khr_subgroup_non_uniform_vote: votes among those lanes that reach
// the call. A sub-group has at most 64 lanes, so the upper half of a `uint4` is never used.
#pragma once

#ifdef cl_khr_subgroup_ballot
__GPURACE_BUILTIN ulong __gpurace_votes(bool vote) {
  return __gpurace_ballot(__gpurace_all_lanes(), false, vote);
}
__GPURACE_BUILTIN uint __gpurace_first_active(void) {
  return __builtin_ctzl(__gpurace_votes(true));
}
__GPURACE_BUILTIN uint4 __gpurace_to_words(ulong bits) {
  return (uint4)((uint)bits, (uint)(bits >> 32), 0, 0);
}
__GPURACE_BUILTIN ulong __gpurace_to_bits(uint4 words) { return (ulong)words.y << 32 | words.x; }

#define __gpurace_own_bit() (1UL << __gpurace_lane())
#define __gpurace_bits_below() (__gpurace_own_bit() - 1)
#define __gpurace_bits_up_to() (__gpurace_own_bit() | __gpurace_bits_below())
#define __gpurace_bits_in_use() (~0UL >> (64 - get_max_sub_group_size()))

#define __GPURACE_MASK(NAME, BITS)                                                                 \
  __GPURACE_BUILTIN uint4 get_sub_group_##NAME##_mask(void) { return __gpurace_to_words(BITS); }
__GPURACE_MASK(eq, __gpurace_own_bit())
__GPURACE_MASK(lt, __gpurace_bits_below())
__GPURACE_MASK(le, __gpurace_bits_up_to())
__GPURACE_MASK(ge, __gpurace_bits_in_use() & ~__gpurace_bits_below())
__GPURACE_MASK(gt, __gpurace_bits_in_use() & ~__gpurace_bits_up_to())

__GPURACE_BUILTIN uint4 sub_group_ballot(int vote) {
  return __gpurace_to_words(__gpurace_votes(vote));
}
__GPURACE_BUILTIN int sub_group_inverse_ballot(uint4 ballot) {
  return __gpurace_to_bits(ballot) >> __gpurace_lane() & 1;
}
__GPURACE_BUILTIN int sub_group_ballot_bit_extract(uint4 ballot, uint lane) {
  const bool bit = __gpurace_to_bits(ballot) >> lane & 1;
  return __gpurace_only_if(lane < get_sub_group_size(), (int)bit);
}
__GPURACE_BUILTIN uint sub_group_ballot_bit_count(uint4 ballot) {
  return __builtin_popcountl(__gpurace_to_bits(ballot) & __gpurace_bits_in_use());
}
__GPURACE_BUILTIN uint sub_group_ballot_inclusive_scan(uint4 ballot) {
  return __builtin_popcountl(__gpurace_to_bits(ballot) & __gpurace_bits_up_to());
}
__GPURACE_BUILTIN uint sub_group_ballot_exclusive_scan(uint4 ballot) {
  return __builtin_popcountl(__gpurace_to_bits(ballot) & __gpurace_bits_below());
}
__GPURACE_BUILTIN uint sub_group_ballot_find_lsb(uint4 ballot) {
  const ulong bits = __gpurace_to_bits(ballot) & __gpurace_bits_in_use();
  return __gpurace_only_if(bits != 0, __builtin_ctzl(bits));
}
__GPURACE_BUILTIN uint sub_group_ballot_find_msb(uint4 ballot) {
  const ulong bits = __gpurace_to_bits(ballot) & __gpurace_bits_in_use();
  return __gpurace_only_if(bits != 0, 63 - __builtin_clzl(bits));
}

__GPURACE_BUILTIN int sub_group_elect(void) { return __gpurace_lane() == __gpurace_first_active(); }
__GPURACE_BUILTIN int sub_group_non_uniform_any(int vote) { return __gpurace_votes(vote) != 0; }
__GPURACE_BUILTIN int sub_group_non_uniform_all(int vote) { return __gpurace_votes(!vote) == 0; }

#define __GPURACE_FIRST_ACTIVE(T, ...)                                                             \
  __GPURACE_BUILTIN T sub_group_broadcast_first(T value) {                                         \
    return __gpurace_from_lane(value, __gpurace_first_active(), false);                            \
  }                                                                                                \
  __GPURACE_BUILTIN int sub_group_non_uniform_all_equal(T value) {                                 \
    return sub_group_non_uniform_all(value == sub_group_broadcast_first(value));                   \
  }
__GPURACE_SCALARS(__GPURACE_FIRST_ACTIVE)

#define __GPURACE_NON_UNIFORM_BROADCAST(T)                                                         \
  __GPURACE_BUILTIN T sub_group_non_uniform_broadcast(T value, uint lane) {                        \
    return __gpurace_from_lane(value, sub_group_broadcast_first(lane), false);                     \
  }
__GPURACE_GENTYPES(__GPURACE_NON_UNIFORM_BROADCAST)
#endif
