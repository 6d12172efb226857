// Each sequence updates its own slot. Callers give distinct slots, and -1, which may repeat, for padding.
__global__ void step(float *cache, const int *slot, const float *x, int width) {
  int s = slot[blockIdx.x];
  if (s < 0) return;
  for (int c = threadIdx.x; c < width; c += blockDim.x)
    cache[s * width + c] = 0.5f * cache[s * width + c] + x[blockIdx.x * width + c];
}

void run(float *cache, const int *slot, const float *x, int rows, int width) {
  step<<<rows, 128>>>(cache, slot, x, width);
}
