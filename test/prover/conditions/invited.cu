// RUN: %verdicts %s --blockDim=64
// No condition rules out an input that the code is written for.
#include <cuda_fp16.h>
#define I (blockIdx.x * 64 + threadIdx.x)

// defect: each accumulates where an index points
__global__ void added(float *a, const int *at) { a[at[I]] = a[at[I]] + 1; }
__global__ void added_halves(half *a, const int *at, half x) { a[at[I]] += x; }
__global__ void scaled_and_added(float *a, const int *at, float x) { a[at[I]] += 2 * x; }
__global__ void least(int *a, const int *at, int x) { a[at[I]] = min(a[at[I]], x); }
__global__ void tested(int *a, const int *at) { if (a[at[I]] < I) a[at[I]] = I; }
__global__ void row(float *a, const int *at) { a[at[blockIdx.x] * 64 + threadIdx.x] += 1; }
__global__ void modular(int *a, const int *at) { a[at[I]] = (a[at[I]] + 1) % 7; }
__global__ void tested_earlier(int *a, const int *at, int *who) {
  if (const int p = at[I]; a[p] < I) {
    if (who) who[p] = I;
    a[p] = I;
  }
}
__global__ void per_channel(int *h, const int *key, int channels) {
  for (int c = 0; c < channels; ++c) ++h[c * 256 + key[I * channels + c]];
}
__global__ void beside_atomic(int *a, int *b, const int *at) { atomicAdd(&a[at[I]], 1); b[at[I]] = I; }

// defect: a segment is one element too long
__global__ void past_next(float *a, const int *start) {
  for (int k = start[I]; k <= start[I + 1]; ++k) a[k] *= 2;
}
__global__ void past_length(float *a, const int *start, const int *length) {
  for (int k = threadIdx.x; k <= length[blockIdx.x]; k += 64) a[start[blockIdx.x] + k] *= 2;
}

// defect: an offset is no plane
__global__ void shifted(float *a, int n, int offset) { if (I < n) a[I] += a[I + offset]; }
__global__ void two_threads(int *a, int x) {
  if (I == 15) a[I + x] = 1;
  if (I == 40) a[I] = 2;
}
__global__ void stencil(float *a, int n, int w) { if (I < n) a[I] = a[I - w] + a[I + w]; }

// defect: the tail loop is for sizes that are no multiple of 4
__global__ void tail(float *a, int n) {
  float *row = a + blockIdx.x * n;
  for (int i = 4 * threadIdx.x; i < n; i += 256)
    for (int j = 0; j < 4; ++j) row[i + j] *= 2;
  for (int i = n / 4 * 4 + threadIdx.x; i < n; i += 64) row[i] *= 2;
}

// conditional: a loop adds its own positions to a start
__global__ void segment(float *a, const int *start, const int *length) {
  for (int k = threadIdx.x; k < length[blockIdx.x]; k += 64) a[start[blockIdx.x] + k] += 1;
}

// conditional: the stride bounds no index of its own
__global__ void rotated_part(float *a, int width, int dims) {
  // gpurace: assume width % 2 == 0 && dims % 2 == 0
  if (const int i = 2 * threadIdx.x; i < width && i < dims)
    a[blockIdx.x * width + i / 2] = a[blockIdx.x * width + i / 2 + dims / 2] = blockIdx.x;
}
