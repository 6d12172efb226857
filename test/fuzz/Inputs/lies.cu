// Only gpurace compiles this as CUDA, so only it sees the claim that the test picks.
enum Claim { NONE, VALUES, ALIAS, MEMORY, APART, CERTAIN };
#ifdef __CUDACC__
constexpr Claim Lie = LIE;
#else
constexpr Claim Lie = NONE;
#endif

__global__ void k(int *a, int *b, int *c) {
}

int main(int, char **argv) {
  int *a, *b, *c, n = Lie == MEMORY ? 1 : 2;
  cudaMalloc(&a, 64);
  cudaMalloc(&b, 64);
  cudaMalloc(&c, 64);
  cudaMemcpy(a, &n, sizeof n, cudaMemcpyHostToDevice);
  k<<<1, Lie == VALUES ? 32 : 64>>>(a, Lie == ALIAS ? a : b, Lie == APART ? c : b);
  if (Lie == CERTAIN)
    k<<<1, 128>>>(a, b, c);
}
