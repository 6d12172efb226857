// HIP's cooperative groups. A group is plain data, so after inlining its kind is a constant and one
// branch of `sync` is left, even where it was passed as a `thread_group`.
#pragma once

namespace cooperative_groups {

class thread_group {
public:
  enum class __kind { grid, block, tile, coalesced };

  __device__ thread_group(__kind kind, unsigned size, unsigned rank, unsigned long mask = 0)
      : __is(kind), __size(size), __rank(rank), __mask(mask) {}

  __device__ unsigned size() const { return __size; }
  __device__ unsigned num_threads() const { return __size; }
  __device__ unsigned thread_rank() const { return __rank; }
  __device__ bool is_valid() const { return __is != __kind::grid || __gpurace_arbitrary<bool>(); }
  __device__ void sync() const {
    if (__is == __kind::grid)
      __gpurace_grid_sync();
    else if (__is == __kind::block)
      __syncthreads();
    else
      __lanes().sync(__GPURACE_ALL_SPACES);
  }

  /// A group of lanes waits for no one in HIP: those of its members meet that reach a call.
  __device__ __gpurace_lanes __lanes() const { return {__mask, false}; }

  /// The part of `width` threads that holds this one. The last part of a block may be short.
  __device__ thread_group __tile(unsigned width) const {
    if (__is == __kind::grid || __is == __kind::coalesced)
      __gpurace_unsupported("a tile of a grid or of a coalesced group");
    if (width - 1 >= __GPURACE_WAVEFRONT__ || (width & (width - 1)))
      __gpurace_unsupported("a tile whose size is no power of two within a wavefront");
    const unsigned rank = __rank % width;
    return {__kind::tile, min(width, __size - (__rank - rank)), rank,
            __is == __kind::tile ? __mask & __tile_mask(width) : __tile_mask(width)};
  }
  static __device__ unsigned long __tile_mask(unsigned width) {
    if (width == __GPURACE_WAVEFRONT__)
      return __GPURACE_ALL_LANES;
    return ((1ul << width) - 1) << (__gpurace_lane() & ~(width - 1));
  }

protected:
  __kind __is;
  unsigned __size, __rank;
  unsigned long __mask;
};

class thread_block : public thread_group {
public:
  __device__ thread_block() : thread_group(__kind::block, size(), thread_rank()) {}

  static __device__ dim3 group_index() { return blockIdx; }
  static __device__ dim3 thread_index() { return threadIdx; }
  static __device__ dim3 group_dim() { return blockDim; }
  static __device__ dim3 dim_threads() { return blockDim; }
  static __device__ unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
  static __device__ unsigned num_threads() { return size(); }
  static __device__ unsigned thread_rank() {
    return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  }
  static __device__ void sync() { __syncthreads(); }
};

class grid_group : public thread_group {
public:
  __device__ grid_group()
      : thread_group(__kind::grid, gridDim.x * gridDim.y * gridDim.z * thread_block::size(),
                     __block_rank() * thread_block::size() + thread_block::thread_rank()) {}

  __device__ dim3 group_dim() const { return blockDim; }
  __device__ void sync() const { __gpurace_grid_sync(); }

private:
  static __device__ unsigned __block_rank() {
    return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
};

/// A group within a wavefront, which is one of `meta_group_size()` parts of its parent.
class __lane_group : public thread_group {
public:
  __device__ __lane_group(thread_group group, unsigned part, unsigned parts)
      : thread_group(group), __part(part), __parts(parts) {}

  __device__ unsigned meta_group_rank() const { return __part; }
  __device__ unsigned meta_group_size() const { return __parts; }
  __device__ void sync() const { __lanes().sync(__GPURACE_ALL_SPACES); }
  __device__ int any(int vote) const { return __lanes().ballot(vote) != 0; }
  __device__ int all(int vote) const { return __lanes().ballot(!vote) == 0; }

private:
  unsigned __part, __parts;
};

template <unsigned Size, class Parent = void> class thread_block_tile;

template <unsigned Size> class thread_block_tile<Size, void> : public __lane_group {
  // Not a `static_assert`, since the host's side and a dead branch may name any size.
  static constexpr unsigned __width = Size < __GPURACE_WAVEFRONT__ ? Size : __GPURACE_WAVEFRONT__;

public:
  __device__ explicit thread_block_tile(const thread_group &parent, int)
      : __lane_group({__kind::tile, Size, thread_rank(), __tile_mask(__width)},
                     parent.thread_rank() / Size, (parent.size() + Size - 1) / Size) {
    if (Size != __width || (Size & (Size - 1)))
      __gpurace_unsupported("a tile whose size is no power of two within a wavefront");
  }

  static __host__ __device__ constexpr unsigned size() { return Size; }
  static __host__ __device__ constexpr unsigned num_threads() { return Size; }
  static __device__ unsigned thread_rank() { return thread_block::thread_rank() % Size; }

  template <class T> __device__ T shfl(T value, int rank) const {
    return __read(value, __gpurace_source_at(rank, Size));
  }
  template <class T> __device__ T shfl_up(T value, unsigned delta) const {
    return __read(value, __gpurace_source_up(delta, Size));
  }
  template <class T> __device__ T shfl_down(T value, unsigned delta) const {
    return __read(value, __gpurace_source_down(delta, Size));
  }
  template <class T> __device__ T shfl_xor(T value, unsigned flipped) const {
    return __read(value, __gpurace_source_xor(flipped, Size));
  }
  __device__ unsigned long long ballot(int vote) const { return __ranks(__lanes().ballot(vote)); }
  template <class T> __device__ unsigned long long match_any(T value) const {
    return __ranks(__lanes().match_any(value));
  }
  template <class T> __device__ unsigned long long match_all(T value, int &same) const {
    return __ranks(__lanes().match_all(value, &same));
  }

private:
  template <class T> __device__ T __read(T value, int lane) const {
    return T(__lanes().template read<decltype(__gpurace_shuffled(value))>(value, lane));
  }
  static __device__ unsigned long long __ranks(unsigned long long lanes) {
    return lanes >> (__gpurace_lane() & ~(Size - 1));
  }
};

template <unsigned Size, class Parent>
class thread_block_tile : public thread_block_tile<Size, void> {
public:
  __device__ explicit thread_block_tile(const Parent &parent)
      : thread_block_tile<Size, void>(parent, 0) {}
};

/// Its members are ranked in the order of their lanes.
class coalesced_group : public __lane_group {
public:
  __device__ explicit coalesced_group(unsigned long mask)
      : __lane_group(
            {__kind::coalesced, __popcll(mask), __popcll(mask & (__lanemask_eq() - 1)), mask}, 0,
            1) {}

  template <class T> __device__ T shfl(T value, int rank) const {
    return __read(value, rank % int(__size));
  }
  template <class T> __device__ T shfl_up(T value, unsigned delta) const {
    return __read(value, delta <= __rank ? __rank - delta : __rank);
  }
  template <class T> __device__ T shfl_down(T value, unsigned delta) const {
    return __read(value, delta < __size - __rank ? __rank + delta : __rank);
  }
  __device__ unsigned long long ballot(int vote) const { return __ranks(__lanes().ballot(vote)); }
  template <class T> __device__ unsigned long long match_any(T value) const {
    return __ranks(__lanes().match_any(value));
  }
  template <class T> __device__ unsigned long long match_all(T value, int &same) const {
    return __ranks(__lanes().match_all(value, &same));
  }

private:
  /// The last lane with at most `rank` members below it, found one bit at a time.
  __device__ int __lane_of(unsigned rank) const {
    if (rank == 0)
      return __builtin_ctzl(__mask);
    const auto step = [&](int lane, int bit) {
      return __popcll(__mask & ((1ul << (lane + bit)) - 1)) <= rank ? lane + bit : lane;
    };
    return step(step(step(step(step(step(0, 32), 16), 8), 4), 2), 1);
  }
  template <class T> __device__ T __read(T value, unsigned rank) const {
    return T(__lanes().template read<decltype(__gpurace_shuffled(value))>(value, __lane_of(rank)));
  }
  __device__ unsigned long long __ranks(unsigned long long lanes) const {
    unsigned long long ranks = 0;
    for (unsigned rank = 0; rank < __size; ++rank)
      ranks |= (lanes >> __lane_of(rank) & 1) << rank;
    return ranks;
  }
};

class multi_grid_group : public thread_group {
public:
  __device__ multi_grid_group() : thread_group(__kind::grid, 0, 0) {
    __gpurace_unsupported("a group of several grids");
  }
  __device__ unsigned num_grids() const { return 0; }
  __device__ unsigned grid_rank() const { return 0; }
};

__device__ inline multi_grid_group this_multi_grid() { return {}; }
__device__ inline grid_group this_grid() { return {}; }
__device__ inline thread_block this_thread_block() { return {}; }
__device__ inline thread_group this_thread() { return this_thread_block().__tile(1); }
__device__ inline coalesced_group coalesced_threads() { return coalesced_group(_Gactivemask()); }

typedef thread_group tiled_group;
__device__ inline thread_group tiled_partition(const thread_group &parent, unsigned size) {
  return parent.__tile(size);
}
__device__ inline coalesced_group tiled_partition(const coalesced_group &parent, unsigned) {
  __gpurace_unsupported("a tile of a coalesced group");
  return parent;
}
template <unsigned Size, class Parent>
__device__ thread_block_tile<Size, Parent> tiled_partition(const Parent &parent) {
  return thread_block_tile<Size, Parent>(parent);
}
__device__ inline coalesced_group binary_partition(const __lane_group &parent, bool side) {
  const __gpurace_lanes members = parent.__lanes();
  const unsigned long ayes = members.ballot(side);
  return coalesced_group(side ? ayes : members.mask & ~ayes);
}

template <class Group> __device__ unsigned group_size(const Group &group) { return group.size(); }
template <class Group> __device__ unsigned thread_rank(const Group &group) {
  return group.thread_rank();
}
template <class Group> __device__ bool is_valid(const Group &group) { return group.is_valid(); }
template <class Group> __device__ void sync(const Group &group) { group.sync(); }

} // namespace cooperative_groups
