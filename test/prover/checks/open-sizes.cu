// Sizes that only a caller knows make no defect.
// RUN: %verdicts %s --checks=bounds,overflow,uninitialised
#include <cmath>

// conditional: the bytes have nothing to do with the arguments
__global__ void passed_bytes(int pitch) {
  extern __shared__ int s[];
  s[threadIdx.y * pitch + threadIdx.x] = 0;
}
void launch1(dim3 block, int bytes, int pitch) { passed_bytes<<<1, block, bytes>>>(pitch); }

// conditional: the size is known, and the grid is not followed
__global__ void scaled(int *out) { out[blockIdx.x] = 0; }
void launch2(float scale) {
  int *out;
  cudaMalloc(&out, 4096);
  const int n = std::rint(1024 / scale);
  scaled<<<n / 2, 1>>>(out + n / 2);
}

// conditional
__global__ void open_grid(int *out) { out[__umul24(blockIdx.x, blockDim.x) + threadIdx.x] = 0; }
void launch3(dim3 grid, dim3 block, int *out) { open_grid<<<grid, block>>>(out); }

// possible: it needs a block that is no power of two
__global__ void tree() {
  extern __shared__ int s[];
  s[threadIdx.x] = 1;
  for (int step = 1; step < blockDim.x; step *= 2) {
    __syncthreads();
    if (threadIdx.x % (2 * step) == 0)
      s[threadIdx.x] += s[threadIdx.x + step];
  }
}
void launch4(int threads) { tree<<<1, threads, threads * sizeof(int)>>>(); }
