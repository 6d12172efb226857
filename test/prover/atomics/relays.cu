// RUN: %verdicts %s --blockDim=48 --gridDim=2
// A thread that the launch does not have passes nothing on.
__device__ void poll(int *flag) {
  while (atomicAdd(flag, 0) == 0) {
  }
}

// defect: the second warp has no lane 31, so nothing releases its stores
__global__ void last_lane_of_partial_warp(int *data, int *count, int *out) {
  const int t = threadIdx.x;
  if (blockIdx.x == 0) {
    data[t] = t;
    __syncwarp(t < 32 ? 0xffffffff : 0xffff);
    if (t % 32 == 31) {
      __threadfence();
      atomicAdd(count, 1);
    }
  } else if (t == 0) {
    poll(count);
    __threadfence();
    out[0] = data[40];
  }
}

// defect: no thread waits
__global__ void waiter_past_the_block(int *data, int *flag, int *out) {
  const int t = threadIdx.x;
  if (blockIdx.x == 0) {
    if (t == 0) {
      data[0] = 1;
      __threadfence();
      atomicExch(flag, 1);
    }
  } else {
    if (t % 32 == 31) {
      poll(flag);
      __threadfence();
    }
    __syncwarp(t < 32 ? 0xffffffff : 0xffff);
    out[t] = data[0];
  }
}

// defect: no thread waits if `waiter` is 48 or more
__global__ void waiter_by_argument(int *data, int *flag, int *out, int waiter) {
  const int t = threadIdx.x;
  if (blockIdx.x == 0) {
    if (t == 0) {
      data[0] = 1;
      __threadfence();
      atomicExch(flag, 1);
    }
  } else {
    if (t == waiter) {
      poll(flag);
      __threadfence();
    }
    __syncthreads();
    out[t] = data[0];
  }
}

// verified
__global__ void waiter_in_range(int *data, int *flag, int *out, unsigned waiter) {
  const int t = threadIdx.x;
  if (blockIdx.x == 0) {
    if (t == 0) {
      data[0] = 1;
      __threadfence();
      atomicExch(flag, 1);
    }
  } else {
    if (t == waiter % 48) {
      poll(flag);
      __threadfence();
    }
    __syncthreads();
    out[t] = data[0];
  }
}
