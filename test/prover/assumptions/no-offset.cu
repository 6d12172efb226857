// A sum with data in it wraps, and the distance between two buffers leads from one to the other.
// RUN: %exits 1 gpurace %s --blockDim=64 --gridDim=1 --kernel=carry
// RUN: %exits 3 gpurace %s --blockDim=64 --gridDim=1 --kernel=difference
__global__ void carry(unsigned seed, int *o, int n) {
  for (unsigned i = threadIdx.x; i < n; i += 64)
    if (seed + i < seed)
      o[0] = i;
}

__global__ void difference(int *a, int *b) {
  int *p = a + (b - a);
  const int x = b[threadIdx.x];
  p[threadIdx.x] = x + 1;
  if (b[threadIdx.x] != x)
    a[0] = threadIdx.x;
}
