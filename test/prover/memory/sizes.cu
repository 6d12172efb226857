// An object has a size where its declaration gives one.
// RUN: gpurace %s --blockDim=32 --gridDim=1 --dump-ir | FileCheck %s --implicit-check-not=object
struct Options {
  char mode;
  int table[4];
};

__device__ double total;
__constant__ short weights[32];
extern __device__ int unsized[];

// CHECK-DAG: object tile has 264 bytes
// CHECK-DAG: object total has 8 bytes
// CHECK-DAG: object weights has 64 bytes
// CHECK-DAG: object options has 20 bytes
__global__ void sizes(int *out, Options options) {
  __shared__ int tile[2][33];
  extern __shared__ int dynamic[];
  const int t = threadIdx.x;
  tile[1][t] = weights[t] + options.table[t % 4];
  dynamic[t] = unsized[t];
  out[t] = total;
}
