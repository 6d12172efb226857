//--- kernels.cu
#include <vector>
struct View { int *p; };
std::vector<View> several(int *from);
View *one(int *from);
__global__ void k(int *a, int *b) {
}
int main(int, char **) {
  int *buffer;
  cudaMalloc(&buffer, 64);
  k<<<1, 1>>>(several(buffer)[1].p, buffer);
  k<<<1, 2>>>(one(buffer)->p, buffer);
  return 0;
}
//--- unseen.cpp
std::vector<View> several(int *from) { return {{from}, {from}}; }
View *one(int *from) { return new View{from}; }
