// A size that is read from a file is free, also where the buffers lie in one arena at distances
// that are not followed. The first loop only ends soon when each thread has a vector of its own.
// RUN: %exits 1 gpurace %s | FileCheck %s
#include <cstdio>

__global__ void scale(float *row, float *sum, int n) {
  int last = (n + 7) / 8 + threadIdx.x - blockDim.x;
  while ((last + 1) * sizeof(double) > n)
    last -= blockDim.x;
  if (threadIdx.x == 0)
    *sum = last;
  __syncthreads();
  for (int i = threadIdx.x + (n & ~7); i < n; i++)
    // CHECK: size-from-a-file.cu:[[@LINE+1]]:{{.*}} error: {{.*}} race on 'row
    row[i] *= 2;
}

int main(int, char **argv) {
  int header[16] = {}, n = 50257;
  if (FILE *file = fopen(argv[1], "rb"); file && fread(header, 4, 16, file) == 16)
    n = header[0];
  size_t distance = 0;
  for (int i = 1; i < 16; ++i)
    distance += header[i] * header[i - 1] + n;
  float *arena;
  cudaMalloc(&arena, 4 * distance + 4);
  scale<<<1, 1024>>>(arena, arena + distance, n);
}
