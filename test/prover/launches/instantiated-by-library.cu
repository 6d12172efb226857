// RUN: %verdicts %s
#include <memory>

// defect: only the body of `std::make_unique` instantiates its launch
template <class T> __global__ void fill(T *cell) { cell[0] = threadIdx.x; }

template <class T> struct Owner {
  Owner(T *cell) { fill<<<1, 32>>>(cell); }
};

void run(int *cell) { auto owner = std::make_unique<Owner<int>>(cell); }
