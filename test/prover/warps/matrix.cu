// RUN: %needed %s --blockDim=128
#include <mma.h>
using namespace nvcuda::wmma;

__global__ void staged_product(const half *a, const half *b, float *c, int steps) {
  __shared__ __align__(32) half left[32][24], right[16][40];
  __shared__ __align__(32) float result[32][32];
  const int t = threadIdx.x, top = t / 64 * 16, side = t / 32 % 2 * 16;
  fragment<matrix_a, 16, 16, 16, half, row_major> x;
  fragment<matrix_b, 16, 16, 16, half, row_major> y;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0);
  for (int step = 0; step < steps; ++step) {
    for (int i = t; i < 512; i += 128) {
      left[i / 16][i % 16] = a[step * 512 + i];
      right[i / 32][i % 32] = b[step * 512 + i];
    }
    __syncthreads(); // Needed
    load_matrix_sync(x, &left[top][0], 24);
    load_matrix_sync(y, &right[0][side], 40);
    mma_sync(sum, x, y, sum);
    __syncthreads(); // Needed
  }
  store_matrix_sync(&result[top][side], sum, 32, mem_row_major);
  __syncthreads(); // Needed
  for (int i = t; i < 1024; i += 128)
    c[blockIdx.x * 1024 + i] = result[i / 32][i % 32];
}

__global__ void tiles_in_place(float *c, int n) {
  __builtin_assume(n >= 64);
  fragment<accumulator, 16, 16, 16, float> sum;
  float *tile = c + (size_t)blockIdx.x * 16 * n + threadIdx.x / 32 * 16;
  load_matrix_sync(sum, tile, n, mem_row_major);
  for (int i = 0; i < sum.num_elements; ++i)
    sum.x[i] *= 2;
  store_matrix_sync(tile, sum, n, mem_row_major);
}
