//--- kernels.cu
__device__ int table[16];
__global__ void k(int *p) {
  p[0] = table[1];
}
static void down(int *p, int n) {
  if (n > 0) return down(p, n - 1);
  k<<<1, 32>>>(p);
}
int main(int, char **argv) {
  int *p;
  cudaGetSymbolAddress((void **)&p, table);
  down(p, 8);
}
