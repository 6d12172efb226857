// RUN: %needed %s --blockDim=128 --gridDim=4
constexpr unsigned All = 0xffffffff;

__global__ void ticket(const int *in, int *out, int *count, int n) {
  for (int i = blockIdx.x * 128 + threadIdx.x; i < n; i += gridDim.x * 128) {
    int slot = 0;
    if (in[i] > 0) {
      slot = atomicAdd(count, 1); // Needed
      out[slot] = i;
    }
  }
}

__global__ void block_queue(const int *in, int *out, int *count) {
  __shared__ int queue[128], size, first;
  int t = threadIdx.x, v = in[blockIdx.x * 128 + t];
  if (t == 0)
    size = 0;
  __syncthreads(); // Needed
  if (v > 0)
    queue[atomicAdd(&size, 1)] = v;
  __syncthreads(); // Needed
  if (t == 0)
    first = atomicAdd(count, size);
  __syncthreads(); // Needed
  if (t < size)
    out[first + t] = queue[t];
}

__global__ void block_filter(const int *in, int *out, int *count, int tiles) {
  __shared__ int cursor;
  for (int tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    int v = in[tile * 128 + threadIdx.x], place = 0;
    if (threadIdx.x == 0)
      cursor = 0;
    __syncthreads(); // Needed
    if (v > 0)
      place = atomicAdd(&cursor, 1);
    __syncthreads(); // Needed
    if (threadIdx.x == 0)
      cursor = atomicAdd(count, cursor);
    __syncthreads(); // Needed
    if (v > 0)
      out[cursor + place] = v;
    __syncthreads(); // Needed
  }
}

__global__ void active_slots(const int *in, int *out, int *count, int n) {
  for (int i = blockIdx.x * 128 + threadIdx.x; i < n; i += gridDim.x * 128) {
    if (in[i] <= 0)
      continue;
    unsigned active = __activemask(), rank = __popc(active & ((1u << threadIdx.x % 32) - 1));
    int first = 0;
    if (rank == 0) {
      first = atomicAdd(count, __popc(active)); // Needed
    }
    out[__shfl_sync(active, first, __ffs(active) - 1) + rank] = i;
  }
}

__global__ void warp_slots(const int *in, int *out, int *count) {
  int lane = threadIdx.x % 32, v = in[blockIdx.x * 128 + threadIdx.x], first = 0;
  unsigned votes = __ballot_sync(All, v > 0);
  if (lane == 0)
    first = atomicAdd(count, __popc(votes));
  first = __shfl_sync(All, first, 0); // Needed
  if (v > 0)
    out[first + __popc(votes & ((1u << lane) - 1))] = v;
}

__global__ void leader_slots(const int *in, int *out, int *count) {
  int lane = threadIdx.x % 32, v = in[blockIdx.x * 128 + threadIdx.x], first = 0;
  unsigned votes = __ballot_sync(All, v > 0), below;
  if (v <= 0)
    return;
  asm("mov.u32 %0, %%lanemask_lt;" : "=r"(below));
  int leader = __ffs(votes) - 1;
  if (lane == leader)
    first = atomicAdd(count, __popc(votes));
  first = __shfl_sync(votes, first, leader); // Needed
  out[first + __popc(votes & below)] = v;
}

__global__ void warp_compaction(const int *in, int *out) {
  __shared__ int kept[4][32];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32, v = in[blockIdx.x * 128 + threadIdx.x];
  unsigned votes = __ballot_sync(All, v > 0);
  if (v > 0)
    kept[warp][__popc(votes & ((1u << lane) - 1))] = v;
  __syncwarp(); // Needed
  if (lane < __popc(votes))
    out[blockIdx.x * 128 + threadIdx.x] = kept[warp][lane];
}

__global__ void work_stealing(float *data, int *next, int tiles) {
  __shared__ int tile;
  for (;;) {
    if (threadIdx.x == 0)
      tile = atomicAdd(next, 1);
    __syncthreads(); // Needed
    int own = tile;
    if (own >= tiles)
      break;
    data[own * 128 + threadIdx.x] *= 2;
    __syncthreads(); // Needed
  }
}

__global__ void warp_stealing(float *data, int *next, int rows) {
  int lane = threadIdx.x % 32;
  for (;;) {
    int row = 0;
    if (lane == 0)
      row = atomicAdd(next, 1);
    row = __shfl_sync(All, row, 0);
    if (row >= rows)
      break;
    data[row * 32 + lane] *= 2;
  }
}

__global__ void matched_leader(const unsigned *in, int *out) {
  __shared__ int counts[4][16];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  if (lane < 16)
    counts[warp][lane] = 0;
  __syncwarp(); // Needed
  unsigned key = in[blockIdx.x * 128 + threadIdx.x] % 16, peers = __match_any_sync(All, key);
  if (lane == __ffs(peers) - 1)
    counts[warp][key] += __popc(peers);
  __syncwarp(); // Needed
  out[blockIdx.x * 128 + threadIdx.x] = counts[warp][lane % 16];
}

__global__ void pop(int *top, int *out) {
  int slot = 0;
  slot = atomicSub(top, 1) - 1; // Needed
  out[slot] = threadIdx.x;
}

__global__ void first_visit(int *seen, int *parent, const int *edges) {
  int edge = blockIdx.x * 128 + threadIdx.x, to = edges[edge] % 8;
  if (atomicExch(&seen[to], 1) == 0) // Needed
    parent[to] += edge;
}

__global__ void insert(int *keys, int *values, const int *in) {
  int i = blockIdx.x * 128 + threadIdx.x, key = in[i];
  if (key != 0 && atomicCAS(&keys[key & 1023], 0, key) == 0)
    values[key & 1023] = i;
}

// The counter is never put back, and runs on from launch to launch.
__global__ void last_by_remainder(unsigned *count, float *parts, float *out) {
  if (threadIdx.x != 0)
    return;
  parts[blockIdx.x] = blockIdx.x;
  __threadfence(); // Needed
  if ((atomicAdd(count, 1) + 1) % gridDim.x == 0) {
    __threadfence(); // Needed
    *out += parts[0] + parts[gridDim.x - 1];
  }
}

__global__ void buckets(int *sizes, int *out, const int *keys) {
  int i = blockIdx.x * 128 + threadIdx.x, bucket = keys[i] & 15, place = 0;
  place = atomicAdd(&sizes[bucket], 1); // Needed
  if (place < 32)
    out[bucket * 32 + place] = i;
}
