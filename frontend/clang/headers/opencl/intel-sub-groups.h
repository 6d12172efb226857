// cl_intel_subgroups and its extensions to other types: shuffles, and block reads and writes.
#pragma once

#ifdef cl_intel_subgroups
// Not all lanes need to reach a shuffle. `up` and `down` index two values that are laid end to end.
// Each lane offers both, since it cannot know which one its reader wants.
#define __GPURACE_INTEL_SHUFFLES(T)                                                                \
  __GPURACE_BUILTIN T intel_sub_group_shuffle(T value, uint lane) {                                \
    return __gpurace_from_lane(value, lane, false);                                                \
  }                                                                                                \
  __GPURACE_BUILTIN T intel_sub_group_shuffle_xor(T value, uint bits) {                            \
    return __gpurace_from_lane(value, __gpurace_lane() ^ bits, false);                             \
  }                                                                                                \
  __GPURACE_BUILTIN T intel_sub_group_shuffle_down(T current, T next, uint distance) {             \
    const uint index = __gpurace_lane() + distance, size = get_max_sub_group_size();               \
    const uint lane = index < size ? index : index - size;                                         \
    current = __gpurace_from_lane(current, lane, false);                                           \
    next = __gpurace_from_lane(next, lane, false);                                                 \
    return index < size ? current : next;                                                          \
  }                                                                                                \
  __GPURACE_BUILTIN T intel_sub_group_shuffle_up(T previous, T current, uint distance) {           \
    return intel_sub_group_shuffle_down(previous, current, get_max_sub_group_size() - distance);   \
  }
__GPURACE_GENTYPES(__GPURACE_INTEL_SHUFFLES)

// Component `i` of a lane lies at `block[i * width + lane]`. The sub-group must be whole.
#define __GPURACE_BLOCK_ELEMENT(SPACE, T)                                                          \
  __GPURACE_BUILTIN T __gpurace_read_block(const SPACE T *block) {                                 \
    return block[__gpurace_lane()];                                                                \
  }                                                                                                \
  __GPURACE_BUILTIN void __gpurace_write_block(SPACE T *block, T value) {                          \
    block[__gpurace_lane()] = value;                                                               \
  }
#define __GPURACE_BLOCK_VECTOR(SPACE, T, N, HALF)                                                  \
  __GPURACE_BUILTIN T##N __gpurace_read_block##N(const SPACE T *block) {                           \
    return (T##N)(__gpurace_read_block##HALF(block),                                               \
                  __gpurace_read_block##HALF(block + N / 2 * __gpurace_width()));                  \
  }                                                                                                \
  __GPURACE_BUILTIN void __gpurace_write_block(SPACE T *block, T##N value) {                       \
    __gpurace_write_block(block, value.lo);                                                        \
    __gpurace_write_block(block + N / 2 * __gpurace_width(), value.hi);                            \
  }
#define __GPURACE_BLOCK_LAYOUT(SPACE, T)                                                           \
  __GPURACE_BLOCK_ELEMENT(SPACE, T)                                                                \
  __GPURACE_BLOCK_VECTOR(SPACE, T, 2, )                                                            \
  __GPURACE_BLOCK_VECTOR(SPACE, T, 4, 2)                                                           \
  __GPURACE_BLOCK_VECTOR(SPACE, T, 8, 4)                                                           \
  __GPURACE_BLOCK_VECTOR(SPACE, T, 16, 8)
#define __GPURACE_BLOCK_LAYOUTS(T)                                                                 \
  __GPURACE_BLOCK_LAYOUT(__global, T) __GPURACE_BLOCK_LAYOUT(__local, T)
__GPURACE_BLOCK_LAYOUTS(uchar)
__GPURACE_BLOCK_LAYOUTS(ushort)
__GPURACE_BLOCK_LAYOUTS(uint)
__GPURACE_BLOCK_LAYOUTS(ulong)

#define __GPURACE_BLOCK_BUFFER(SPACE, T, SUFFIX, N)                                                \
  __GPURACE_BUILTIN T##N intel_sub_group_block_read##SUFFIX##N(const SPACE T *block) {             \
    __gpurace_sync_sub_group(0);                                                                   \
    return __gpurace_read_block##N(block);                                                         \
  }                                                                                                \
  __GPURACE_BUILTIN void intel_sub_group_block_write##SUFFIX##N(SPACE T *block, T##N value) {      \
    __gpurace_sync_sub_group(0);                                                                   \
    __gpurace_write_block(block, value);                                                           \
  }
// These count bytes and not pixels, so the pixels that they touch depend on the image's format.
#define __GPURACE_BLOCK_IMAGE(READABLE, WRITABLE, T, SUFFIX, N)                                    \
  __GPURACE_BUILTIN T##N intel_sub_group_block_read##SUFFIX##N(READABLE image2d_t image,           \
                                                               int2 at) {                          \
    __gpurace_unsupported("a block read of an image");                                             \
    return __builtin_nondeterministic_value((T##N)0);                                              \
  }                                                                                                \
  __GPURACE_BUILTIN void intel_sub_group_block_write##SUFFIX##N(WRITABLE image2d_t image, int2 at, \
                                                                T##N value) {                      \
    __gpurace_unsupported("a block write to an image");                                            \
  }
#ifdef __opencl_c_read_write_images
#define __GPURACE_BLOCK_RW_IMAGE(...) __GPURACE_BLOCK_IMAGE(read_write, read_write, __VA_ARGS__)
#else
#define __GPURACE_BLOCK_RW_IMAGE(...)
#endif
#define __GPURACE_BLOCK_ACCESS(T, SUFFIX, N)                                                       \
  __GPURACE_BLOCK_BUFFER(__global, T, SUFFIX, N)                                                   \
  __GPURACE_BLOCK_BUFFER(__local, T, SUFFIX, N)                                                    \
  __GPURACE_BLOCK_IMAGE(read_only, write_only, T, SUFFIX, N)                                       \
  __GPURACE_BLOCK_RW_IMAGE(T, SUFFIX, N)
#define __GPURACE_BLOCK_ACCESSES(T, SUFFIX)                                                        \
  __GPURACE_BLOCK_ACCESS(T, SUFFIX, )                                                              \
  __GPURACE_BLOCK_ACCESS(T, SUFFIX, 2)                                                             \
  __GPURACE_BLOCK_ACCESS(T, SUFFIX, 4)                                                             \
  __GPURACE_BLOCK_ACCESS(T, SUFFIX, 8)
__GPURACE_BLOCK_ACCESSES(uint, )
__GPURACE_BLOCK_ACCESSES(uchar, _uc)
__GPURACE_BLOCK_ACCESSES(ushort, _us)
__GPURACE_BLOCK_ACCESSES(uint, _ui)
__GPURACE_BLOCK_ACCESSES(ulong, _ul)
__GPURACE_BLOCK_ACCESS(uchar, _uc, 16)
__GPURACE_BLOCK_ACCESS(ushort, _us, 16)
#endif
