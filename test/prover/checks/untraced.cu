// RUN: %verdicts %s --checks=bounds --blockDim=32 --gridDim=2 --arch=sm_90
// RUN: %verdicts %s --checks=uninitialised --blockDim=32 --gridDim=2 --arch=sm_90
// RUN: %verdicts %s --checks=uninitialised --blockDim=32 --gridDim=2 --arch=sm_90 -DPEER

// unknown: a read that is not followed is no read that is safe
__global__ void __cluster_dims__(2, 1, 1) hidden(int *out, int n) {
  __shared__ int s[32];
  s[threadIdx.x] = 0;
#ifdef PEER
  const int *from = static_cast<int *>(__cluster_map_shared_rank(s, 0));
#else
  __shared__ int r[32];
  const int *from = s, *other = r, *swap;
  for (int i = 0; i < n; ++i) {
    if (out[32 + i])
      swap = from, from = other, other = swap;
    for (int j = 0; j < n; ++j)
      if (out[64 + j])
        swap = from, from = other, other = swap;
  }
#endif
  out[threadIdx.x] = from[threadIdx.x];
}
