#include <cstdlib>
__global__ void k(size_t hash) {
}
int main(int, char **argv) {
  const int x = atoi(argv[2]);
  k<<<1, 32>>>((unsigned)x * 2654435761u);
}
