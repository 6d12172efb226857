//--- kernels.cu
__constant__ int *slot[1];
static int *held;
__global__ void k(int *p) {
  p[0] = slot[0][1];
}
void setup(int *p) { held = p; }
void publish() {
  cudaMemcpyToSymbol(slot, &held, sizeof held);
}
void step() {
  k<<<1, 32>>>(held);
}
//--- unseen.cpp
static int *fresh() { int *p; cudaMalloc(&p, 64); return p; }
int main(int, char **argv) {
  setup(fresh()); publish(); step();
}
