#include "shared.cuh"

// Both calls race on one line of the helper.
__device__ void store(int *p, int v) { *p = v; }
__global__ void calls(int *a, int *b) {
  store(a, threadIdx.x);
  store(b, threadIdx.x);
}

// The races of the tail used up the limit on findings, so the one on the total was never reached.
__global__ void tail(float *total) {
  __shared__ float part[64], in[64];
  int t = threadIdx.x;
  in[t] = t;
  __syncthreads(); // First.
  part[t] = in[63 - t];
  __syncthreads();
  if (t < 32) {
    volatile float *p = part;
    p[t] += p[t + 32];
    p[t] += p[t + 16];
    p[t] += p[t + 8];
    p[t] += p[t + 4];
    p[t] += p[t + 2];
    p[t] += p[t + 1];
  }
  if (t == 0)
    *total += part[0];
}

// Only the first barrier was named.
__global__ void barriers() {
  if (threadIdx.x < 8) {
    __syncthreads(); // One.
    __syncthreads(); // Two.
  }
}

// The candidate and the condition were dropped beside the defect.
__global__ void dropped(int *a, int *b) {
  a[0] = threadIdx.x;
  b[int(threadIdx.x * 1.5f)] = threadIdx.x;
}
__global__ void conditional(int *a, int *out, int ld, int n) {
  a[0] = threadIdx.x;
  for (int c = 0; c < n; ++c)
    out[threadIdx.x * ld + c] = threadIdx.x;
}

__global__ void undecided(int *a) {
  a[threadIdx.x] = threadIdx.x;
  asm volatile("unheard.of;");
}

void start(int *a, int *b, float *total, int ld, int n) {
  calls<<<1, 64>>>(a, b);
  tail<<<8, 64>>>(total);
  barriers<<<1, 64>>>();
  dropped<<<1, 32>>>(a, b);
  conditional<<<1, 32>>>(a, b, ld, n);
  undecided<<<1, 32>>>(a);
  divide<2><<<1, 64>>>(a);
}
