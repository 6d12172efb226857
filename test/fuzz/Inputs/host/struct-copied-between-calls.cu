//--- kernels.cu
#include <cstring>
struct Pair { int *a, *b; };
struct Owner { Pair *own, *spare; void refill(); void start(); };
__global__ void k(int *a, int *b) {
}
void Owner::refill() { memmove(own, spare, sizeof(Pair)); }
void Owner::start() {
  k<<<1, 1>>>(own->a, spare->a);
}
//--- unseen.cpp
#include <cuda_runtime.h>
#include <initializer_list>
int main(int, char **) {
  Pair own, spare;
  for (int **each : {&own.a, &own.b, &spare.a, &spare.b}) cudaMalloc(each, 64);
  Owner owner{&own, &spare};
  owner.refill();
  owner.start();
  return 0;
}
