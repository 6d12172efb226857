// Values of the host are named as the source names them, and long names of kernels are cut.
// RUN: gpurace %s | FileCheck %s --implicit-check-not="size of"
// RUN: gpurace %s --format=json | grep '"name": "k<.*library::Shape<128, 128, 32>.*, 7>>"'
// RUN: gpurace %s -v | grep "verified: 'k<.*library::Shape<128, 128, 32>.*, 7>>'"
#include <cstdio>

template <class... Types> __global__ void k(int *a) { a[0]; }
template <int N> __global__ void one(int *a) { a[0]; }

struct Size {
  int rows, dim1;
};
struct Sizes {
  Size *all;
  Size &operator[](int i) { return all[i]; }
};

// CHECK-DAG: 'one<1>', for blockDim = block (from host code) and gridDim = grid (from host code)
void wrapper(dim3 grid, dim3 block, int *a) { one<1><<<grid, block>>>(a); }

struct Image {
  int width;
  dim3 tile;
  Size *in;
  void run(int *a);
};
// CHECK-DAG: 'one<2>', for blockDim = tile (from host code) and gridDim = width * in->dim1 (
void Image::run(int *a) { one<2><<<width * in->dim1, tile>>>(a); }

// CHECK-DAG: 'one<3>', for blockDim = image->width (from host code) and gridDim = v[i % 6].rows (
void indexed(Size *all, int i, const Image *image, int *a) {
  {
    Sizes v{all};
    v[0];
  }
  Sizes v{all};
  one<3><<<v[i % 6].rows, image->width>>>(a);
}

// CHECK-DAG: 'one<4>', for any blockDim and any gridDim
void configured(cudaLaunchConfig_t config, int *a) {
  config.numAttrs = 0;
  cudaLaunchKernelEx(&config, one<4>, a);
}

// CHECK-DAG: 'one<5>', for blockDim = threads (from host code) and gridDim = blocks (
void read(const char *text, int count, int *a) {
  int blocks = 8, threads = 32;
  if (count > 1)
    sscanf(text, "%d", &blocks);
  if (count > 2)
    sscanf(text + 8, "%d", &threads);
  one<5><<<blocks, threads>>>(a);
}

// CHECK-DAG: 'one<6>', for blockDim = 32 (from host code) and gridDim = card.multiProcessorCount (
void wide(int *a) {
  cudaDeviceProp card;
  cudaGetDeviceProperties(&card, 0);
  one<6><<<card.multiProcessorCount, 32>>>(a);
}

namespace library {
template <int...> struct Shape {};
template <class, class> struct Layout {};
template <class, class, int> struct Tile {};
} // namespace library
using Wide = library::Layout<library::Shape<128, 128, 32>, library::Shape<1, 128, 16384>>;
// CHECK-DAG: verified: 'k<float, Tile<Layout<...>, Layout<...>, 7>>', for
template __global__ void k<float, library::Tile<Wide, Wide, 7>>(int *);
