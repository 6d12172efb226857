#include <cstdlib>
__global__ void k(long rest, int same) {
}
int main(int, char **argv) {
  const int x = atoi(argv[2]);
  if (x < -3 || x > 3) return 1;
  const int n = atoi(argv[3]) - atoi("3");
  k<<<1, 32>>>((size_t)n % 7, (size_t)n - (unsigned)n == 0);
}
