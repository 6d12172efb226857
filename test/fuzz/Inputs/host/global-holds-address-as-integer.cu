//--- kernels.cu
#include <cstdint>
static int *held;
static uintptr_t aligned;
__global__ void k(int *a, int *b) {
}
void setup() {
  cudaMalloc(&held, 64);
  aligned = ((uintptr_t)held + 7) / 8 * 8;
}
void step() {
  k<<<1, 32>>>(held, (int *)aligned);
}
//--- unseen.cpp
static int *fresh() { int *p; cudaMalloc(&p, 64); return p; }
int main(int, char **argv) {
  setup(); step();
}
