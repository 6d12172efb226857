//xfail:BARRIER_DIVERGENCE
//--blockDim=8 --gridDim=1
// A `return` excuses a skipped barrier only if it comes first.
__global__ void kernel(const int *in) {
  if (in[threadIdx.x])
    __syncthreads(); // conflict
  return;
}
