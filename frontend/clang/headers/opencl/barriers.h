// Barriers and fences. Each orders only the memory that its flags name.
#pragma once

#if __OPENCL_C_VERSION__ >= CL_VERSION_2_0
#define __GPURACE_IMAGE_FLAG CLK_IMAGE_MEM_FENCE
#else
// Images got a flag of their own in 2.0.
#define __GPURACE_IMAGE_FLAG CLK_GLOBAL_MEM_FENCE
#endif
#define __gpurace_spaces(flags)                                                                    \
  (((flags) & CLK_LOCAL_MEM_FENCE ? __GPURACE_SHARED : 0) |                                        \
   ((flags) & CLK_GLOBAL_MEM_FENCE ? __GPURACE_GLOBAL : 0) |                                       \
   ((flags) & __GPURACE_IMAGE_FLAG ? __GPURACE_IMAGES : 0))

// A call for each value of the flags, so that its spaces are constant even if the flags are not.
// Work-items must agree on the flags, and those that do not diverge here.
#define __GPURACE_CASE(FLAGS, SYNC)                                                                \
  case FLAGS:                                                                                      \
    return SYNC(__gpurace_spaces(FLAGS));
#define __GPURACE_BY_FLAGS(NAME, SYNC)                                                             \
  __GPURACE_BUILTIN void NAME(cl_mem_fence_flags flags) {                                          \
    switch (flags & (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE | __GPURACE_IMAGE_FLAG)) {         \
      __GPURACE_CASE(0, SYNC)                                                                      \
      __GPURACE_CASE(1, SYNC)                                                                      \
      __GPURACE_CASE(2, SYNC)                                                                      \
      __GPURACE_CASE(3, SYNC)                                                                      \
      __GPURACE_CASE(4, SYNC)                                                                      \
      __GPURACE_CASE(5, SYNC) __GPURACE_CASE(6, SYNC) __GPURACE_CASE(7, SYNC)                      \
    }                                                                                              \
  }
#define __gpurace_sync_sub_group(spaces) __gpurace_sync_lanes(__gpurace_all_lanes(), true, spaces)
__GPURACE_BY_FLAGS(barrier, __gpurace_barrier)
__GPURACE_BY_FLAGS(sub_group_barrier, __gpurace_sync_sub_group)

// These reach only the work-group, also for global memory.
__GPURACE_BUILTIN void mem_fence(cl_mem_fence_flags flags) {
  __gpurace_fence(__ATOMIC_ACQ_REL, __GPURACE_BLOCK, __gpurace_spaces(flags));
}
__GPURACE_BUILTIN void read_mem_fence(cl_mem_fence_flags flags) {
  __gpurace_fence(__ATOMIC_ACQUIRE, __GPURACE_BLOCK, __gpurace_spaces(flags));
}
__GPURACE_BUILTIN void write_mem_fence(cl_mem_fence_flags flags) {
  __gpurace_fence(__ATOMIC_RELEASE, __GPURACE_BLOCK, __gpurace_spaces(flags));
}

#if __OPENCL_C_VERSION__ >= CL_VERSION_2_0
__GPURACE_BUILTIN int __gpurace_scope(memory_scope scope) {
  return scope == memory_scope_work_item    ? __GPURACE_THREAD
         : scope == memory_scope_sub_group  ? __GPURACE_LANES
         : scope == memory_scope_work_group ? __GPURACE_BLOCK
         : scope == memory_scope_device     ? __GPURACE_DEVICE
                                            : __GPURACE_SYSTEM;
}

__GPURACE_BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order,
                                              memory_scope scope) {
  if (order != memory_order_relaxed)
    __gpurace_fence(order, __gpurace_scope(scope), __gpurace_spaces(flags));
}

// A barrier releases on entry and acquires on exit. That matters only where its scope is wider
// than the group that meets. With a narrower scope, the group shares only its local memory.
#define __GPURACE_SCOPED_BARRIER(NAME, GROUP)                                                      \
  __GPURACE_BUILTIN void NAME(cl_mem_fence_flags flags, memory_scope scope) {                      \
    const int reach = __gpurace_scope(scope);                                                      \
    if (reach > GROUP)                                                                             \
      __gpurace_fence(__ATOMIC_RELEASE, reach, __gpurace_spaces(flags));                           \
    NAME(reach < GROUP ? flags & CLK_LOCAL_MEM_FENCE : flags);                                     \
    if (reach > GROUP)                                                                             \
      __gpurace_fence(__ATOMIC_ACQUIRE, reach, __gpurace_spaces(flags));                           \
    else if (reach < GROUP && reach == __GPURACE_LANES)                                            \
      sub_group_barrier(flags);                                                                    \
  }
__GPURACE_BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { barrier(flags); }
__GPURACE_SCOPED_BARRIER(work_group_barrier, __GPURACE_BLOCK)
__GPURACE_SCOPED_BARRIER(sub_group_barrier, __GPURACE_LANES)
#endif
