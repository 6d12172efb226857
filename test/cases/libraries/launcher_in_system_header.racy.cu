//xfail:RACE
//
// The loop library is a system header, as CMake makes every library that find_package gives. Its lambda kernels must still be checked.
# 1 "loops.h" 1 3
template <class Body> __global__ void each_index(int n, Body body) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) body(i);
}
template <class Body> void for_all(int n, Body body) { each_index<<<(n + 127) / 128, 128>>>(n, body); }
# 11 "launcher_in_system_header.racy.cu" 2

__global__ void clear(float* cells) { cells[threadIdx.x] = 0; }

void step(float* cells, float* next, int n) {
  clear<<<1, 96>>>(cells);
  for_all(n, [=] __device__(int i) { cells[i] = cells[i + 1]; });
}
