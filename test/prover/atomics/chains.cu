// RUN: %needed %s --blockDim=64 --gridDim=2
// Any thread may pass order on, and from any kind of sync to any other.
__device__ unsigned at(void *p) { return __cvta_generic_to_shared(p); }
__device__ void init(long long *barrier, int count) {
  if (threadIdx.x == 0)
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(at(barrier)), "r"(count));
  __syncthreads();
}
__device__ void arrive(long long *barrier) {
  asm volatile("{ .reg .b64 t; mbarrier.arrive.shared.b64 t, [%0]; }" ::"r"(at(barrier)));
}
__device__ void wait(long long *barrier) {
  int done;
  do
    asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], 0;"
                 "selp.b32 %0, 1, 0, p; }"
                 : "=r"(done)
                 : "r"(at(barrier)));
  while (!done);
}
__device__ void poll(int *flag, int value) {
  while (atomicAdd(flag, 0) != value) {
  }
}

__global__ void last_thread_signals(int *data, int *flag, int *out) {
  const int t = threadIdx.x;
  if (blockIdx.x == 0) {
    data[t] = t;
    __syncthreads(); // Needed
    if (t == blockDim.x - 1) {
      __threadfence(); // Needed
      atomicExch(flag, 1);
    }
  } else {
    if (t == 40) {
      poll(flag, 1);   // Needed
      __threadfence(); // Needed
    }
    __syncthreads(); // Needed
    out[t] = data[63 - t];
  }
}

__global__ void mbarrier_then_flag(int *data, int *flag, int *out) {
  __shared__ long long filled;
  const int t = threadIdx.x;
  init(&filled, 32);
  if (blockIdx.x == 1) {
    poll(flag, 1);   // Needed
    __threadfence(); // Needed
    out[t] = data[t % 32];
  } else if (t < 32) {
    data[t] = t;
    arrive(&filled);
  } else if (t == 32) {
    wait(&filled);   // Needed
    __threadfence(); // Needed
    atomicExch(flag, 1);
  }
}

__global__ void flag_then_mbarrier(int *data, int *flag, int *out) {
  __shared__ long long ready;
  const int t = threadIdx.x;
  init(&ready, 1);
  if (blockIdx.x == 0) {
    data[t] = t;
    __syncthreads(); // Needed
    if (t == 0) {
      __threadfence(); // Needed
      atomicExch(flag, 1);
    }
  } else if (t == 63) {
    poll(flag, 1);   // Needed
    __threadfence(); // Needed
    arrive(&ready);
  } else {
    wait(&ready); // Needed
    out[t] = data[t];
  }
}

__global__ void flag_then_flag(int *data, int *flags, int *out) {
  if (blockIdx.x == 0 && threadIdx.x == 0) {
    *data = 1;
    __threadfence(); // Needed
    atomicExch(&flags[0], 1);
  } else if (blockIdx.x == 0 && threadIdx.x == 32) {
    poll(&flags[0], 1); // Needed
    __threadfence();    // Needed
    atomicExch(&flags[1], 1);
  } else if (blockIdx.x == 1 && threadIdx.x == 0) {
    poll(&flags[1], 1); // Needed
    __threadfence();    // Needed
    *out = *data;
  }
}

// The second exchange continues the first one's release sequence, with no fence of its own.
__global__ void release_sequence(int *data, int *flag, int *out) {
  if (blockIdx.x == 0 && threadIdx.x == 0) {
    *data = 1;
    __threadfence(); // Needed
    atomicExch(flag, 1);
  } else if (blockIdx.x == 0 && threadIdx.x == 32) {
    poll(flag, 1);
    atomicExch(flag, 2);
  } else if (blockIdx.x == 1 && threadIdx.x == 0) {
    poll(flag, 2);   // Needed
    __threadfence(); // Needed
    *out = *data;
  }
}

__global__ void last_thread_broadcasts(int *out) {
  __shared__ int base;
  if (threadIdx.x == 63)
    base = blockIdx.x * 64;
  __syncthreads(); // Needed
  out[base + threadIdx.x] = threadIdx.x;
}
