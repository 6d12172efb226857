// RUN: %verdicts %s --gridDim=1
__device__ unsigned transposed(unsigned tile) {
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(tile));
  return tile;
}

// defect: the second warp lacks 16 lanes.
__global__ void half_a_warp(unsigned *a) { a[threadIdx.x] = transposed(1); }
void run(unsigned *a) { half_a_warp<<<1, 48>>>(a); }

// possible: it diverges only in a block whose rows are no whole warps, which no caller would pick.
__global__ void warp_for_each_row(int rows) {
  if (threadIdx.y < rows)
    transposed(1);
}
