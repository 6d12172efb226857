//--- kernels.cu
#include <cstddef>
__global__ void k(long rest, int same, size_t sum) {
}
void start(int n, unsigned more) {
  if ((size_t)1 << 40 > (unsigned)n)
    k<<<1, 32>>>((size_t)n % 7, (size_t)n - (unsigned)n == 0, (unsigned)n + more);
}
//--- unseen.cpp
#include <cstdlib>
void start(int n, unsigned more);
int main(int, char **argv) {
  start(atoi(argv[2]) - 3, 1);
  return 0;
}
