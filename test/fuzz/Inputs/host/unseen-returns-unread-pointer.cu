//--- kernels.cu
static int *held;
int *peek(int *&p);
__global__ void k(int *a, int *b) {
}
void setup(int *p) { held = p; }
void step() {
  int *got = peek(held);
  k<<<1, 32>>>(held, got);
}
//--- unseen.cpp
int *peek(int *&p) { return p; }
static int *fresh() { int *p; cudaMalloc(&p, 64); return p; }
int main(int, char **argv) {
  setup(fresh()); step();
}
