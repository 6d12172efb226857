// RUN: %exits 1 gpurace %s --blockDim=64 --gridDim=4 --repairs=0 | FileCheck %s
// Each kernel is one step away from a pattern that is proved, and races.
// CHECK: 26 kernels: 26 with defects
#define T threadIdx.x
#define B blockIdx.x
__device__ int below_zero = -1;

__device__ void await(int *cell, int value) {
  while (atomicAdd(cell, 0) < value) {}
  __threadfence();
}

__device__ void meet(unsigned *arrived, unsigned goal) {
  __threadfence();
  atomicAdd(arrived, 1);
  while (atomicAdd(arrived, 0) < goal) {}
  __threadfence();
}

__global__ void first_ticket_is_not_last(int *parts, int *out) {
  parts[B * 64 + T] = T;
  __threadfence();
  int ticket = atomicAdd(&below_zero, 1);
  __threadfence();
  if (ticket == -1)
    *out = parts[B * 64 + 63 - T];
}

__global__ void tickets_wrap(unsigned *count, int *out) { out[atomicAdd(count, 1u << 30) >> 30] = T; }

__global__ void tickets_wrap_in_loop(unsigned *count, int *out) {
  for (int i = 0; i < 8; ++i)
    out[atomicAdd(count, 1u << 22) >> 22] = T + i;
}

__global__ void tickets_wrap_together(unsigned *count, int *out) {
  if (B == 0 && T < 3) {
    out[atomicAdd(count, 1u << 29) >> 29] = T;
    out[atomicAdd(count, 1u << 29) >> 29] = T + 3;
    out[atomicAdd(count, 1u << 29) >> 29] = T + 6;
  }
}

__global__ void tickets_wrap_by_choice(unsigned *count, int *out, const int *in) {
  bool wanted = in[T] == 0;
  unsigned ticket = atomicAdd(count, wanted ? 1u << 30 : 0);
  if (wanted)
    out[ticket >> 30] = T;
}

__global__ void tickets_go_both_ways(int *count, int *out) {
  out[atomicAdd(count, 1)] = T;
  atomicSub(count, 1);
}

__global__ void tickets_go_round_twice(unsigned *count, int *out) {
  if (T < 2 && atomicAdd(count, 1) % 4 == 3)
    *out = B * 64 + T;
}

__global__ void rows_share_a_counter(unsigned *counts, int *parts, int *out) {
  for (int row = 0; T == 0 && row < 4; ++row) {
    parts[row * 4 + B] = B;
    __threadfence();
    if (atomicAdd(&counts[row / 2], 1) == 3) {
      __threadfence();
      out[row] = parts[row * 4] + parts[row * 4 + 3];
    }
  }
}

__global__ void tile_has_one_more(int *counts, int *parts, int *out) {
  if (T != 0)
    return;
  parts[B] = B;
  __threadfence();
  if (atomicAdd(&counts[B / 4], 1) == 2) {
    __threadfence();
    out[B / 4] = parts[B / 4 * 4] + parts[B / 4 * 4 + 3];
  }
}

__global__ void column_has_one_more(int *counts, int *parts, int *out) {
  if (T != 0)
    return;
  parts[B] = B;
  __threadfence();
  if (atomicAdd(&counts[B % 3], 1) == 4 / 3 - 1) {
    __threadfence();
    out[B % 3] = parts[B % 3] + parts[B % 3 + 3];
  }
}

__global__ void bucket_overflows(int *sizes, int *out) {
  int place = atomicAdd(&sizes[T % 2], 1);
  if (place <= 32)
    out[T % 2 * 32 + place] = T;
}

__global__ void bucket_starts_below_zero(int *out) {
  static __device__ int sizes[2] = {-1, -1};
  int place = atomicAdd(&sizes[T % 2], 1);
  if (place < 32)
    out[1 + T % 2 * 32 + place] = T;
}

__global__ void tiles_overlap(int *next, int *out) {
  __shared__ int tile;
  if (T == 0)
    tile = atomicAdd(next, 1);
  __syncthreads();
  out[tile * 63 + T] = T;
}

__global__ void turn_is_shared(int *turn, int *sum) {
  if (T == 0) {
    if (B >= 2)
      await(turn, B / 2);
    *sum += 1;
    __threadfence();
    atomicExch(turn, B / 2 + 1);
  }
}

__global__ void turn_is_passed_early(int *turn, int *sum) {
  if (T == 0) {
    await(turn, B);
    atomicExch(turn, B + 1);
    *sum += 1;
  }
}

__global__ void turn_is_fenced_for_block(int *turn, int *sum) {
  if (T == 0) {
    await(turn, B);
    *sum += 1;
    __threadfence_block();
    atomicExch(turn, B + 1);
  }
}

__global__ void goal_stays(unsigned *arrived, int *data) {
  if (T != 0)
    return;
  meet(arrived, 4);
  data[B] = B;
  meet(arrived, 4);
  data[4 + B] = data[3 - B];
}

__global__ void goal_is_short(unsigned *arrived, int *data) {
  if (T != 0)
    return;
  data[B] = B;
  meet(arrived, 3);
  data[4 + B] = data[3 - B];
}

__global__ void leader_fences_early(int *flag, int *data) {
  if (B == 0) {
    data[T] = T;
    if (T == 0)
      __threadfence();
    __syncthreads();
    if (T == 0)
      atomicExch(flag, 1);
  } else if (B == 1) {
    await(flag, 1);
    data[64 + T] = data[T];
  }
}

__global__ void claim_is_given_back(int *seen, int *owner) {
  if (atomicExch(seen, 1) == 0) {
    *owner = T;
    atomicExch(seen, 0);
  }
}

__global__ void claim_only_looks(int *seen, int *owner) {
  if (atomicCAS(seen, 0, 0) == 0)
    *owner = T;
}

__global__ void claim_names_thread_zero(int *seen, int *owner) {
  if (atomicCAS(seen, 0, T) == 0)
    *owner = T;
}

__global__ void key_may_be_empty(int *keys, int *values, const int *in) {
  int key = in[B * 64 + T];
  if (atomicCAS(&keys[key & 7], 0, key) == 0)
    values[key & 7] += T;
}

__global__ void slots_are_too_few(int *count, int *out) {
  unsigned votes = __ballot_sync(~0u, T % 2 == 0), lane = T % 32;
  int first = lane == __ffs(votes) - 1 ? atomicAdd(count, __popc(votes) - 1) : 0;
  first = __shfl_sync(~0u, first, __ffs(votes) - 1);
  if (T % 2 == 0)
    out[first + __popc(votes & ((1u << lane) - 1))] = T;
}

__global__ void leaders_of_two_warps(int *counts) {
  if (T % 32 == __ffs(__match_any_sync(~0u, T % 4)) - 1)
    counts[B * 4 + T % 4] += 1;
}

__global__ void slot_past_the_end(int *count, int *out) {
  __shared__ int cursor;
  if (T == 0)
    cursor = 0;
  __syncthreads();
  int place = atomicAdd(&cursor, 1) + 1;
  __syncthreads();
  if (T == 0)
    cursor = atomicAdd(count, cursor);
  __syncthreads();
  out[cursor + place] = out[cursor] + 1;
}
