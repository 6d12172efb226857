//--- kernels.cu
__device__ int table[16];
static int *held;
__global__ void k(int *p) {
  p[0] = table[1];
}
void setup() { cudaGetSymbolAddress((void **)&held, table); }
void step() {
  k<<<1, 32>>>(held);
}
//--- unseen.cpp
static int *fresh() { int *p; cudaMalloc(&p, 64); return p; }
int main(int, char **argv) {
  setup(); step();
}
