// RUN: gpurace %s --arch=sm_90a | FileCheck %s
// RUN: %paste %s %t.cu -I%S --kernel=map_in_memory --kernel=open_map --arch=sm_90a
#include "Inputs/hopper.h"
#include <cuda.h>
#include <cudaTypedefs.h>

__device__ void first_of_box(const CUtensorMap *map, float *out) {
  __shared__ alignas(128) float a[64];
  __shared__ uint64_t bar;
  if (T == 0)
    init(&bar, 1), expect(&bar, 256), load_box(a, map, 0, &bar);
  __syncthreads();
  wait(&bar, 0);
  out[T] = a[T];
}

// CHECK-DAG: box_bytes(map, 256)
__global__ void open_map(const __grid_constant__ CUtensorMap map, float *out) {
  first_of_box(&map, out);
}

// CHECK-DAG: box_bytes(maps[0], 256)
__global__ void map_in_memory(const CUtensorMap *maps, float *out) {
  first_of_box(maps, out);
}

__global__ void shown_map(const __grid_constant__ CUtensorMap map, float *out) {
  first_of_box(&map, out);
}

// The driver's function is looked up by name, as CuTe does.
void run(CUtensorMap given, const CUtensorMap *stored, float *in, float *out) {
  void *encode;
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000, cudaEnableDefault);
  CUtensorMap made;
  const cuuint64_t extent = 4096;
  const cuuint32_t box = 64, step = 1;
  ((PFN_cuTensorMapEncodeTiled_v12000)encode)(
      &made, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 1, in, &extent, nullptr, &box, &step, CU_TENSOR_MAP_INTERLEAVE_NONE,
      CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  shown_map<<<1, 64>>>(made, out);
  open_map<<<1, 64>>>(given, out);
  map_in_memory<<<1, 64>>>(stored, out);
}
// CHECK: 3 kernels: 1 verified, 2 conditional
