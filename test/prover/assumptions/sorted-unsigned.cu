// An unsigned array is sorted as unsigned.
// RUN: %exits 3 gpurace %s --blockDim=64 --gridDim=1 --kernel=crossing
// RUN: gpurace %s --blockDim=64 --gridDim=1 --kernel=rows
__global__ void crossing(int *o, const unsigned *starts) {
  // gpurace: assume sorted(starts)
  if (starts[threadIdx.x] < 0x80000000u && starts[64] >= 0x80000000u)
    o[0] = threadIdx.x;
}

__global__ void rows(int *o, const unsigned *starts) {
  // gpurace: assume sorted(starts)
  for (unsigned j = starts[threadIdx.x]; j < starts[threadIdx.x + 1]; ++j)
    o[j] = threadIdx.x;
}
