// Copies between global and local memory that a work-group makes together. All its work-items must
// reach each call, but no call orders their own accesses: hence the barriers without a space.
#pragma once

// An event is a number, which C does not let a cast show.
unsigned long __gpurace_event_number(event_t);
event_t __gpurace_event(unsigned long);

// A copy joins the event that it is given, unless that is 0.
__GPURACE_BUILTIN ulong __gpurace_begin_copy(event_t event) {
  __gpurace_barrier(0);
  const ulong number = __gpurace_event_number(event);
  return number ? number : __gpurace_new_event();
}

__GPURACE_BUILTIN event_t __gpurace_copy(__private void *to, __private void *from, size_t bytes,
                                         event_t event) {
  const ulong number = __gpurace_begin_copy(event);
  __gpurace_group_copy(to, from, bytes, number);
  return __gpurace_event(number);
}

__GPURACE_BUILTIN event_t __gpurace_strided_copy(__private void *to, size_t to_stride,
                                                 __private void *from, size_t from_stride,
                                                 size_t count, size_t bytes, event_t event) {
  const ulong number = __gpurace_begin_copy(event);
  for (size_t i = 0; i < count; ++i)
    __gpurace_group_copy((__private char *)to + i * to_stride * bytes,
                         (__private char *)from + i * from_stride * bytes, bytes, number);
  return __gpurace_event(number);
}

// The stride is that of the side in global memory. A vector of 3 is copied with its padding.
#define __GPURACE_COPY(T, TO, FROM, TO_STRIDE, FROM_STRIDE)                                        \
  __GPURACE_BUILTIN event_t async_work_group_copy(TO T *to, const FROM T *from, size_t count,      \
                                                  event_t event) {                                 \
    return __gpurace_copy(__gpurace_flat(to), __gpurace_flat(from), count * sizeof(T), event);     \
  }                                                                                                \
  __GPURACE_BUILTIN event_t async_work_group_strided_copy(                                         \
      TO T *to, const FROM T *from, size_t count, size_t stride, event_t event) {                  \
    return __gpurace_strided_copy(__gpurace_flat(to), TO_STRIDE, __gpurace_flat(from),             \
                                  FROM_STRIDE, count, sizeof(T), event);                           \
  }
#define __GPURACE_COPIES(T)                                                                        \
  __GPURACE_COPY(T, __local, __global, 1, stride)                                                  \
  __GPURACE_COPY(T, __global, __local, stride, 1)
__GPURACE_GENTYPES(__GPURACE_COPIES)

__GPURACE_BUILTIN void wait_group_events(int count, event_t *events) {
  __gpurace_barrier(0);
  for (int i = 0; i < count; ++i)
    __gpurace_group_wait(__gpurace_event_number(events[i]));
}
