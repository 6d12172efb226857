//xfail:BARRIER_DIVERGENCE
//--blockDim=64 --gridDim=1
// Each half of a warp waits for the other, at another kind of barrier.
__global__ void stall() {
  if (threadIdx.x % 2) __syncwarp();
  __syncthreads();
}
