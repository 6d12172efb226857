// All threads read from a shared cell what was stored last. That need not be the store which comes
// last in the text. Each kernel races if `step` ends up as 0.
// RUN: %verdicts %s --blockDim=64 --gridDim=1

// verified: one thread makes every store
__global__ void one_writer(int *out) {
  __shared__ int step;
  const int t = threadIdx.x;
  if (t == 32)
    step = 1;
  __syncwarp();
  __syncthreads();
  out[t * step] = t;
}

// verified: a barrier of the block orders the two stores
__global__ void two_rounds(int *out) {
  __shared__ int step;
  const int t = threadIdx.x;
  if (t == 0)
    step = 0;
  __syncthreads();
  if (t == 32)
    step = 1;
  __syncthreads();
  out[t * step] = t;
  __syncwarp();
}

// defect: the first store in the text waits for the second
__global__ void handed_over(int *out) {
  __shared__ int step;
  const int t = threadIdx.x;
  if (t < 32) {
    asm volatile("bar.sync 1, 64;");
    if (t == 0)
      step = 0;
  }
  if (t >= 32) {
    if (t == 32)
      step = 1;
    asm volatile("bar.arrive 1, 64;");
  }
  __syncthreads();
  out[t * step] = t;
}

// defect: any thread may be the last to hold the lock
__global__ void locked(int *out) {
  __shared__ int step, lock;
  const int t = threadIdx.x;
  if (t == 0)
    lock = 0;
  __syncthreads();
  while (atomicCAS(&lock, 0, 1) != 0) {
  }
  __threadfence();
  step = t == 0;
  __threadfence();
  atomicExch(&lock, 0);
  __syncthreads();
  out[t * step] = t;
}

// defect: the second warp stores on its way out
__global__ void stores_and_exits(int *out) {
  __shared__ int step;
  const int t = threadIdx.x;
  if (t == 0)
    step = 1;
  __syncthreads();
  if (t >= 32) {
    if (t == 32)
      step = 0;
    asm volatile("bar.arrive 1, 64;");
    return;
  }
  asm volatile("bar.sync 1, 64;");
  __syncthreads();
  out[t * step] = t;
}
