// Raw buffers: a base and a size, against which the hardware checks each word of an access. Out of
// range, a load gives 0 and a store is dropped.
#pragma once

struct __amdgpu_buffer_rsrc_t {
  char *base;
  unsigned bytes;

  /// Generations differ on whether `scalar` counts, and on a word that straddles the end.
  __device__ bool reaches(uint64_t offset, unsigned scalar, unsigned size) const {
    return offset + scalar + size <= bytes || (offset < bytes && __gpurace_arbitrary<bool>());
  }
  template <class T> __device__ T load(unsigned offset, unsigned scalar, uint64_t skip = 0) const {
    return reaches(offset + skip, scalar, sizeof(T)) ? *(T *)(base + offset + skip + scalar) : 0;
  }
  template <class T>
  __device__ void store(T value, unsigned offset, unsigned scalar, uint64_t skip = 0) const {
    if (reaches(offset + skip, scalar, sizeof(T)))
      *(T *)(base + offset + skip + scalar) = value;
  }
};

/// `flags` is the descriptor's last word. It must name a format, must not add the lane to the
/// index, and from GFX10 on must select the range check for raw buffers.
__device__ inline __amdgpu_buffer_rsrc_t
__builtin_amdgcn_make_buffer_rsrc(void *base, short stride, int64_t bytes, int flags) {
#if defined(__GFX8__) || defined(__GFX9__)
  const bool is_raw = flags & 0x78000;
#else
  const bool is_raw = (flags & 0x7f000) && (flags >> 28 & 3) == 3;
#endif
  if (stride != 0 || !is_raw || flags >> 23 & 1)
    __gpurace_unsupported("a buffer resource with a stride or unusual flags");
  return {static_cast<char *>(base), static_cast<unsigned>(bytes)};
}

// The last argument holds cache hints, which do not change what an access is.
#define __GPURACE_BUFFER(BITS, T)                                                                  \
  __device__ inline T __builtin_amdgcn_raw_buffer_load_b##BITS(__amdgpu_buffer_rsrc_t from,        \
                                                               int offset, int scalar, int) {      \
    return from.load<T>(offset, scalar);                                                           \
  }                                                                                                \
  __device__ inline void __builtin_amdgcn_raw_buffer_store_b##BITS(                                \
      T value, __amdgpu_buffer_rsrc_t to, int offset, int scalar, int) {                           \
    to.store(value, offset, scalar);                                                               \
  }
__GPURACE_BUFFER(8, unsigned char)
__GPURACE_BUFFER(16, unsigned short)
__GPURACE_BUFFER(32, unsigned)

#define __GPURACE_WORDS_2(EACH) EACH(0), EACH(1)
#define __GPURACE_WORDS_3(EACH) EACH(0), EACH(1), EACH(2)
#define __GPURACE_WORDS_4(EACH) EACH(0), EACH(1), EACH(2), EACH(3)
#define __GPURACE_LOAD_WORD(I) from.load<unsigned>(offset, scalar, 4 * I)
#define __GPURACE_STORE_WORD(I) to.store<unsigned>(value[I], offset, scalar, 4 * I)
#define __GPURACE_WIDE_BUFFER(BITS, COUNT)                                                         \
  __device__ inline __gpurace_native<unsigned, COUNT> __builtin_amdgcn_raw_buffer_load_b##BITS(    \
      __amdgpu_buffer_rsrc_t from, int offset, int scalar, int) {                                  \
    return {__GPURACE_WORDS_##COUNT(__GPURACE_LOAD_WORD)};                                         \
  }                                                                                                \
  __device__ inline void __builtin_amdgcn_raw_buffer_store_b##BITS(                                \
      __gpurace_native<unsigned, COUNT> value, __amdgpu_buffer_rsrc_t to, int offset, int scalar,  \
      int) {                                                                                       \
    __GPURACE_WORDS_##COUNT(__GPURACE_STORE_WORD);                                                 \
  }
__GPURACE_WIDE_BUFFER(64, 2)
__GPURACE_WIDE_BUFFER(96, 3)
__GPURACE_WIDE_BUFFER(128, 4)
