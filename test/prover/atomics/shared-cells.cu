// RUN: %verdicts %s --blockDim=64 --gridDim=2
// Each block has its own copy of a flag, turn or lock in shared memory.
#define T threadIdx.x
#define B blockIdx.x

__device__ void hand_over(int *data, int *out) {
  __shared__ int flag;
  if (T == 0)
    flag = 0;
  __syncthreads();
  if (T == 0) {
    *data = B;
    __threadfence();
    atomicExch(&flag, 1);
  } else if (T == 32) {
    while (atomicAdd(&flag, 0) == 0) {}
    __threadfence();
    out[B] = *data;
  }
}

__device__ void in_turn(int *sum) {
  __shared__ int turn;
  if (T == 0)
    turn = 0;
  __syncthreads();
  while (atomicAdd(&turn, 0) != T) {}
  __threadfence();
  *sum += T;
  __threadfence();
  atomicExch(&turn, T + 1);
}

// verified
__global__ void flag_for_own_data(int *data, int *out) { hand_over(data + B, out); }
__global__ void turn_for_own_data(int *sum) { in_turn(sum + B); }

// defect
__global__ void flag_for_common_data(int *data, int *out) { hand_over(data, out); }
__global__ void turn_for_common_data(int *sum) { in_turn(sum); }
__global__ void written_after_own_flag(int *data) {
  __shared__ int flag;
  if (T == 0)
    flag = 0;
  __syncthreads();
  if (T == 0)
    atomicExch(&flag, 1);
  if (T == 32) {
    while (atomicAdd(&flag, 0) == 0) {}
    __threadfence();
    *data = B;
  }
}

// defect: no write gives the winner its -1, so it has observed nobody.
__global__ void winner_writes(int *head, int *out) {
  if (atomicExch(head, B * 64 + T) == -1)
    out[B * 64 + T] = *head;
}

// defect: the reset stands after the addition, yet runs between those of two warps.
__global__ void reset_between_tickets(int *out) {
  __shared__ int count, go;
  if (T == 0)
    count = go = 0;
  __syncthreads();
  if (T % 32 || B > 0)
    return;
  if (T == 32) {
    while (atomicAdd(&go, 0) == 0) {}
    __threadfence_block();
  }
  const int ticket = atomicAdd(&count, 1);
  if (T == 0) {
    count = 0;
    __threadfence_block();
    atomicExch(&go, 1);
  }
  out[ticket] = T;
}

// possible: only the counter's assumed start keeps any block from this branch.
__global__ void count_past_the_total(int *parts, unsigned *count, int *out) {
  if (T > 0)
    return;
  parts[B] = 1;
  __threadfence();
  if (atomicAdd(count, 1) == gridDim.x) {
    __threadfence();
    out[B] = parts[B ^ 1];
  }
}
