// The collective functions and shuffles of a sub-group. They pass values and order no memory.
// A mask names the lanes of a whole sub-group, also those that a partial one lacks.
#pragma once

// The value in another lane, which is arbitrary if that lane is absent. With `all`, every lane
// must come.
__GPURACE_BUILTIN int __gpurace_from_lane(int value, uint lane, bool all) {
  const uint width = __gpurace_width();
  const int result = __gpurace_shuffle(__gpurace_all_lanes(), all, value, lane & (width - 1));
  return __gpurace_only_if(lane < width, result);
}
__GPURACE_BUILTIN long __gpurace_from_lane(long value, uint lane, bool all) {
  const uint low = __gpurace_from_lane((int)value, lane, all);
  const uint high = __gpurace_from_lane((int)(value >> 32), lane, all);
  return (ulong)high << 32 | low;
}
#define __GPURACE_FROM_LANE(T, BITS, CARRIER)                                                      \
  __GPURACE_BUILTIN T __gpurace_from_lane(T value, uint lane, bool all) {                          \
    return as_##T((BITS)__gpurace_from_lane((CARRIER)as_##BITS(value), lane, all));                \
  }
__GPURACE_FROM_LANE(char, char, int)
__GPURACE_FROM_LANE(uchar, uchar, int)
__GPURACE_FROM_LANE(short, short, int)
__GPURACE_FROM_LANE(ushort, ushort, int)
__GPURACE_FROM_LANE(uint, int, int)
__GPURACE_FROM_LANE(ulong, long, long)
__GPURACE_FROM_LANE(half, short, int)
__GPURACE_FROM_LANE(float, int, int)
__GPURACE_FROM_LANE(double, long, long)

#define __GPURACE_BY_PARTS(V, FIRST, REST)                                                         \
  __GPURACE_BUILTIN V __gpurace_from_lane(V value, uint lane, bool all) {                          \
    return (V)(__gpurace_from_lane(value.FIRST, lane, all),                                        \
               __gpurace_from_lane(value.REST, lane, all));                                        \
  }
#define __GPURACE_VECTORS_FROM_LANE(T, ...)                                                        \
  __GPURACE_BY_PARTS(T##2, x, y)                                                                   \
  __GPURACE_BY_PARTS(T##3, xy, z)                                                                  \
  __GPURACE_BY_PARTS(T##4, lo, hi)                                                                 \
  __GPURACE_BY_PARTS(T##8, lo, hi)                                                                 \
  __GPURACE_BY_PARTS(T##16, lo, hi)
__GPURACE_SCALARS(__GPURACE_VECTORS_FROM_LANE)

__GPURACE_BUILTIN int sub_group_any(int vote) {
  __gpurace_sync_sub_group(0);
  return __gpurace_ballot(__gpurace_all_lanes(), true, vote != 0) != 0;
}
__GPURACE_BUILTIN int sub_group_all(int vote) { return !sub_group_any(!vote); }

// A broadcast gives all one value, even where their ids wrongly differ.
#define __GPURACE_BROADCAST(T)                                                                     \
  __GPURACE_BUILTIN T sub_group_broadcast(T value, uint lane) {                                    \
    __gpurace_sync_sub_group(0);                                                                   \
    return __gpurace_from_lane(value, __gpurace_from_lane(lane, 0, true), true);                   \
  }
__GPURACE_GENTYPES(__GPURACE_BROADCAST)

// In a partial sub-group, the butterfly gives the whole result only to the first lane.
#define __GPURACE_LANE_SCANS(T, OP, IDENTITY)                                                      \
  __GPURACE_BUILTIN T sub_group_reduce_##OP(T value) {                                             \
    __gpurace_sync_sub_group(0);                                                                   \
    const uint lane = __gpurace_lane(), size = get_sub_group_size();                               \
    for (uint distance = 1; distance < __gpurace_width(); distance *= 2) {                         \
      const bool paired = size == __gpurace_width() || (lane ^ distance) < size;                   \
      const T other = __gpurace_from_lane(value, paired ? lane ^ distance : lane, true);           \
      if (paired)                                                                                  \
        value = __gpurace_##OP(value, other);                                                      \
    }                                                                                              \
    return __gpurace_from_lane(value, 0, true);                                                    \
  }                                                                                                \
  __GPURACE_BUILTIN T sub_group_scan_inclusive_##OP(T value) {                                     \
    __gpurace_sync_sub_group(0);                                                                   \
    const uint lane = __gpurace_lane();                                                            \
    for (uint distance = 1; distance < __gpurace_width(); distance *= 2) {                         \
      const T before = __gpurace_from_lane(value, lane < distance ? lane : lane - distance, true); \
      if (lane >= distance)                                                                        \
        value = __gpurace_##OP(before, value);                                                     \
    }                                                                                              \
    return value;                                                                                  \
  }                                                                                                \
  __GPURACE_BUILTIN T sub_group_scan_exclusive_##OP(T value) {                                     \
    const uint lane = __gpurace_lane();                                                            \
    const T inclusive = sub_group_scan_inclusive_##OP(value);                                      \
    const T before = __gpurace_from_lane(inclusive, lane == 0 ? lane : lane - 1, true);            \
    return lane == 0 ? (T)(IDENTITY) : before;                                                     \
  }
#define __GPURACE_LANE_FUNCTIONS(T, WRAPPING, LEAST, GREATEST)                                     \
  __GPURACE_LANE_SCANS(T, add, 0)                                                                  \
  __GPURACE_LANE_SCANS(T, min, GREATEST)                                                           \
  __GPURACE_LANE_SCANS(T, max, LEAST)
__GPURACE_SCALARS(__GPURACE_LANE_FUNCTIONS)

// Not all lanes need to reach a shuffle. A distance past either end must not wrap to a lane.
#ifdef cl_khr_subgroup_shuffle
#define __GPURACE_SHUFFLES(T, ...)                                                                 \
  __GPURACE_BUILTIN T sub_group_shuffle(T value, uint lane) {                                      \
    return __gpurace_from_lane(value, lane, false);                                                \
  }                                                                                                \
  __GPURACE_BUILTIN T sub_group_shuffle_xor(T value, uint bits) {                                  \
    return __gpurace_from_lane(value, __gpurace_lane() ^ bits, false);                             \
  }                                                                                                \
  __GPURACE_BUILTIN T sub_group_shuffle_up(T value, uint distance) {                               \
    const T result = __gpurace_from_lane(value, __gpurace_lane() - distance, false);               \
    return __gpurace_only_if(distance < __gpurace_width(), result);                                \
  }                                                                                                \
  __GPURACE_BUILTIN T sub_group_shuffle_down(T value, uint distance) {                             \
    const T result = __gpurace_from_lane(value, __gpurace_lane() + distance, false);               \
    return __gpurace_only_if(distance < __gpurace_width(), result);                                \
  }
__GPURACE_SCALARS(__GPURACE_SHUFFLES)
#endif
