__device__ int *slot[1];
__global__ void store(int *p) {
  slot[0] = p;
}
__global__ void use(int *p) {
  slot[0][0] = p[1];
}
int main(int, char **argv) {
  int *a, *b;
  cudaMalloc(&a, 64);
  cudaMalloc(&b, 128);
  cudaMemcpyToSymbol(slot, &a, sizeof a);
  store<<<1, 1>>>(b);
  use<<<1, 32>>>(a);
}
