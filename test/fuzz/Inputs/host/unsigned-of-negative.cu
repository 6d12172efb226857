#include <cstdlib>
__global__ void k(long rest, size_t wide) {
}
int main(int, char **argv) {
  const int x = atoi(argv[2]);
  if (x < 0 || x > 3) return 1;
  k<<<1, 32>>>((unsigned)(x - 2) % 7, (unsigned)x - 1u);
}
