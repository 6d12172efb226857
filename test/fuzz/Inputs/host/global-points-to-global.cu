//--- kernels.cu
static int *held;
static int **where;
__global__ void k(int *a, int *b) {
}
void setup(int *p) {
  held = p;
  where = &held;
}
void step() {
  k<<<1, 32>>>(held, *where);
}
//--- unseen.cpp
static int *fresh() { int *p; cudaMalloc(&p, 64); return p; }
int main(int, char **argv) {
  setup(fresh()); step();
}
