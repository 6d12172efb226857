#include <cstdlib>
__global__ void k() {
}
int main(int, char **argv) {
  const int x = atoi(argv[2]);
  if (x < 0 || x > 3) return 1;
  k<<<1, (x + 2) * (x % 7) == 1 ? 64 : 256>>>();
}
