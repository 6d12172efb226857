// RUN: %needed %s -I%S --arch=sm_90a --blockDim=64 --gridDim=2
// A persistent kernel carries its ring from tile to tile.
#include "Inputs/hopper.h"

__global__ void ring(const float *in, float *out, int tiles, int steps) {
  __shared__ alignas(16) float stage[3][32];
  __shared__ uint64_t full[3], empty[3];
  if (T < 3) {
    init(&full[T], 1);
    init(&empty[T], 32);
  }
  __syncthreads(); // Needed
  int s = 0, parity = 0;
  float sum = 0;
  for (int tile = 0; tile < tiles; ++tile)
    for (int step = 0; step < steps; ++step) {
      if (T == 32) {
        wait(&empty[s], parity ^ 1); // Needed
        expect(&full[s], 128); // Needed
        load(stage[s], in + 32 * step, 128, &full[s]); // Needed
      } else if (T < 32) {
        wait(&full[s], parity); // Needed
        sum += stage[s][T];
        arrive(&empty[s]); // Needed
      }
      if (++s == 3)
        s = 0, parity ^= 1;
    }
  out[blockIdx.x * 64 + T] = sum;
}
