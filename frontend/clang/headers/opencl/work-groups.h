// The collective functions of a work-group. They pass values and order no memory.
#pragma once

#ifdef __opencl_c_work_group_collective_functions
__GPURACE_BUILTIN int work_group_any(int vote) {
  return __gpurace_barrier_count(0, vote != 0) != 0;
}
__GPURACE_BUILTIN int work_group_all(int vote) {
  return __gpurace_barrier_count(0, vote == 0) == 0;
}

// `__gpurace_scan_add` and its kin leave the inclusive scan in the cells. A reduction is the last
// cell, so that all work-items plainly agree on it.
#define __GPURACE_GROUP_SCANS(T, OP, IDENTITY)                                                     \
  __GPURACE_BUILTIN __local T *__gpurace_scan_##OP(T value) {                                      \
    __local T *cells = __gpurace_publish(value);                                                   \
    const uint rank = __gpurace_rank(), size = __gpurace_group_size();                             \
    for (uint distance = 1; distance < size; distance *= 2) {                                      \
      if (rank >= distance)                                                                        \
        value = __gpurace_##OP(cells[rank - distance], value);                                     \
      __gpurace_barrier(0);                                                                        \
      cells[rank] = value;                                                                         \
      __gpurace_barrier(0);                                                                        \
    }                                                                                              \
    return cells;                                                                                  \
  }                                                                                                \
  __GPURACE_BUILTIN T work_group_reduce_##OP(T value) {                                            \
    return __gpurace_scan_##OP(value)[__gpurace_group_size() - 1];                                 \
  }                                                                                                \
  __GPURACE_BUILTIN T work_group_scan_inclusive_##OP(T value) {                                    \
    return __gpurace_scan_##OP(value)[__gpurace_rank()];                                           \
  }                                                                                                \
  __GPURACE_BUILTIN T work_group_scan_exclusive_##OP(T value) {                                    \
    __local T *cells = __gpurace_scan_##OP(value);                                                 \
    const uint rank = __gpurace_rank();                                                            \
    return rank == 0 ? (T)(IDENTITY) : cells[rank - 1];                                            \
  }

// The first barrier waits for those who still read the cells of an earlier call. A broadcast gives
// all one value, even where their ids wrongly differ.
__GPURACE_BUILTIN __local uint *__gpurace_publish(uint value);
#define __GPURACE_GROUP_FUNCTIONS(T, WRAPPING, LEAST, GREATEST)                                    \
  __GPURACE_BUILTIN __local T *__gpurace_publish(T value) {                                        \
    __local T *cells = __gpurace_scratch(sizeof(T));                                               \
    __gpurace_barrier(0);                                                                          \
    cells[__gpurace_rank()] = value;                                                               \
    __gpurace_barrier(0);                                                                          \
    return cells;                                                                                  \
  }                                                                                                \
  __GPURACE_BUILTIN T work_group_broadcast(T value, size_t x) {                                    \
    const uint source = __gpurace_publish((uint)x)[0];                                             \
    return __gpurace_publish(value)[source];                                                       \
  }                                                                                                \
  __GPURACE_BUILTIN T work_group_broadcast(T value, size_t x, size_t y) {                          \
    return work_group_broadcast(value, __gpurace_linear(x, y, 0));                                 \
  }                                                                                                \
  __GPURACE_BUILTIN T work_group_broadcast(T value, size_t x, size_t y, size_t z) {                \
    return work_group_broadcast(value, __gpurace_linear(x, y, z));                                 \
  }                                                                                                \
  __GPURACE_GROUP_SCANS(T, add, 0)                                                                 \
  __GPURACE_GROUP_SCANS(T, min, GREATEST)                                                          \
  __GPURACE_GROUP_SCANS(T, max, LEAST)
__GPURACE_WIDE_SCALARS(__GPURACE_GROUP_FUNCTIONS)
#endif
