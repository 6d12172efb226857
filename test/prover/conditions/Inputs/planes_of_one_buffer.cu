// Three planes of n values lie in one buffer, and the range that the object works on never passes n. Right if last <= n.
#include <cuda_runtime.h>

__global__ void kick(int first, int last, double* vx, double* vy, double* vz) {
  const int p = blockIdx.x * blockDim.x + threadIdx.x + first;
  if (p < last) {
    vx[p] += 1;
    vy[p] += 2;
    vz[p] += 3;
  }
}

class Mover {
  int first, last, n;

public:
  explicit Mover(int particles) : first(0), last(particles), n(particles) {}
  void step(double* velocity);
};

void Mover::step(double* velocity) {
  kick<<<(last - first - 1) / 64 + 1, 64>>>(first, last, velocity, velocity + n, velocity + 2 * n);
}
