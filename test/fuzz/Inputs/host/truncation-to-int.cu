#include <cstdlib>
__global__ void k(int rest) {
}
int main(int, char **argv) {
  const int x = atoi(argv[2]);
  if (x < 0 || x > 3) return 1;
  const size_t wide = (size_t)x * 1073741824;
  k<<<1, 32>>>((int)wide % 7);
}
