// RUN: %exits 1 gpurace %s --blockDim=32 --repairs=0 | FileCheck %s
// Only offsets and loop bounds are taken to fit. Each of these races once a value wraps.
// CHECK: 7 kernels: 7 with defects
__shared__ int s;

__global__ void shifted_counter() {
  for (int i = 1; i < 8; i++)
    if ((unsigned(i) << 30) == 0)
      s = threadIdx.x;
}

__global__ void counts_past_the_sign(int n) {
  unsigned w = 0x7ffffffe;
  for (int i = 0; i < n; i++)
    if (int(++w) < 0)
      s = threadIdx.x;
}

__global__ void runs_past_the_sign() {
  for (unsigned i = 0x7ffffffe; i != 0x80000003; i++)
    if (i == 0x80000001)
      s = threadIdx.x;
}

__global__ void scaled_block() {
  if (blockIdx.x > 0 && blockIdx.x * 0x1000000u == 0)
    s = threadIdx.x;
}

__global__ void unsigned_maximum(int n) {
  for (int i = 0; i < n; i++)
    if (int(max(i - 1u, 5u)) < 0)
      s = threadIdx.x;
}

__global__ void argument_as_step(unsigned m) {
  unsigned w = 0;
  for (int i = 0; i < 4; i++, w += m)
    if (i == 2 && m != 0 && w == 0)
      s = threadIdx.x;
}

__global__ void argument_plus_counter(int m) {
  for (int i = 0; i < 4; i++)
    if (m > 0 && int(unsigned(m) + i) < 0)
      s = threadIdx.x;
}
