// Where a work-item is in the launch. All work-groups have one size, and a sub-group is a run of
// consecutive linear local ids.
#pragma once

// The launch gives these their values.
extern __constant size_t __gpurace_global_offset[3] __asm__("global_offset");
extern __constant uint __gpurace_work_dim __asm__("work_dim");
// The offset that is part of a global id.
size_t __gpurace_offset(uint dim);

// Only the axis that is asked for is read.
#define __GPURACE_BY_AXIS(NAME, VALUE, BEYOND)                                                     \
  __GPURACE_BUILTIN size_t NAME(uint dim) {                                                        \
    switch (dim) {                                                                                 \
    case 0:                                                                                        \
      return VALUE(0);                                                                             \
    case 1:                                                                                        \
      return VALUE(1);                                                                             \
    case 2:                                                                                        \
      return VALUE(2);                                                                             \
    default:                                                                                       \
      return BEYOND;                                                                               \
    }                                                                                              \
  }
#define __gpurace_local_id(axis) __gpurace_register(__GPURACE_THREAD_INDEX + axis)
#define __gpurace_local_size(axis) __gpurace_register(__GPURACE_BLOCK_SIZE + axis)
#define __gpurace_group_id(axis) __gpurace_register(__GPURACE_BLOCK_INDEX + axis)
#define __gpurace_num_groups(axis) __gpurace_register(__GPURACE_GRID_SIZE + axis)
#define __gpurace_global_size(axis)                                                                \
  ((size_t)__gpurace_num_groups(axis) * __gpurace_local_size(axis))
#define __gpurace_group_start(axis) ((size_t)__gpurace_group_id(axis) * __gpurace_local_size(axis))
#define __gpurace_global_id(axis)                                                                  \
  (__gpurace_offset(axis) + __gpurace_group_start(axis) + __gpurace_local_id(axis))
#define __gpurace_read_offset(axis) __gpurace_global_offset[axis]

__GPURACE_BY_AXIS(get_local_id, __gpurace_local_id, 0)
__GPURACE_BY_AXIS(get_local_size, __gpurace_local_size, 1)
__GPURACE_BY_AXIS(get_group_id, __gpurace_group_id, 0)
__GPURACE_BY_AXIS(get_num_groups, __gpurace_num_groups, 1)
__GPURACE_BY_AXIS(get_global_id, __gpurace_global_id, 0)
__GPURACE_BY_AXIS(get_global_size, __gpurace_global_size, 1)
__GPURACE_BY_AXIS(get_global_offset, __gpurace_read_offset, 0)

__GPURACE_BUILTIN uint get_work_dim(void) {
  const uint dims = __gpurace_work_dim;
  __gpurace_assume(dims >= 1 && dims <= 3);
  __gpurace_assume(dims > 1 || (__gpurace_local_size(1) == 1 && __gpurace_num_groups(1) == 1));
  __gpurace_assume(dims > 2 || (__gpurace_local_size(2) == 1 && __gpurace_num_groups(2) == 1));
  return dims;
}

__GPURACE_BUILTIN uint __gpurace_group_size(void) {
  return __gpurace_local_size(0) * __gpurace_local_size(1) * __gpurace_local_size(2);
}
__GPURACE_BUILTIN uint __gpurace_linear(uint x, uint y, uint z) {
  return (z * __gpurace_local_size(1) + y) * __gpurace_local_size(0) + x;
}
__GPURACE_BUILTIN uint __gpurace_rank(void) {
  return __gpurace_linear(__gpurace_local_id(0), __gpurace_local_id(1), __gpurace_local_id(2));
}

#if __OPENCL_C_VERSION__ >= CL_VERSION_2_0
__GPURACE_BY_AXIS(get_enqueued_local_size, __gpurace_local_size, 1)
__GPURACE_BUILTIN size_t get_local_linear_id(void) { return __gpurace_rank(); }
__GPURACE_BUILTIN size_t get_global_linear_id(void) {
  const size_t x = __gpurace_group_start(0) + __gpurace_local_id(0);
  const size_t y = __gpurace_group_start(1) + __gpurace_local_id(1);
  const size_t z = __gpurace_group_start(2) + __gpurace_local_id(2);
  return (z * __gpurace_global_size(1) + y) * __gpurace_global_size(0) + x;
}
#endif

// The size of a whole sub-group, a power of two up to 64. The last one may be partial.
#define __gpurace_width() __gpurace_register(__GPURACE_WARP_SIZE)
#define __gpurace_lane() __gpurace_register(__GPURACE_LANE)
#define __gpurace_all_lanes() (~0UL >> (64 - __gpurace_width()))

__GPURACE_BUILTIN uint get_sub_group_local_id(void) { return __gpurace_lane(); }
__GPURACE_BUILTIN uint get_sub_group_id(void) { return __gpurace_rank() / __gpurace_width(); }
__GPURACE_BUILTIN uint get_num_sub_groups(void) {
  return (__gpurace_group_size() + __gpurace_width() - 1) / __gpurace_width();
}
__GPURACE_BUILTIN uint get_max_sub_group_size(void) {
  return __gpurace_min(__gpurace_width(), __gpurace_group_size());
}
__GPURACE_BUILTIN uint get_sub_group_size(void) {
  const uint size = __gpurace_group_size(), width = __gpurace_width();
  // With a known size that leaves no partial sub-group, this folds to a constant.
  if (size % width == 0)
    return width;
  return get_sub_group_id() < size / width ? width : size % width;
}
#if __OPENCL_C_VERSION__ >= CL_VERSION_2_0
__GPURACE_BUILTIN uint get_enqueued_num_sub_groups(void) { return get_num_sub_groups(); }
#endif
