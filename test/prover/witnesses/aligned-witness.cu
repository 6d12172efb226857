// The smallest width that collides would misalign the vectors, and its run would show nothing.
// RUN: %exits 1 gpurace %s | FileCheck %s
// CHECK: note: with n = 4,{{.*}} confirmed by a run on the CPU
__global__ void tile(float *out, int n) {
  const int row = threadIdx.x / 4, column = blockIdx.x * 16 + threadIdx.x % 4 * 4;
  reinterpret_cast<float4 *>(out + row * n + column)->x = threadIdx.x;
  *reinterpret_cast<float4 *>(out + row * n + column) = make_float4(row, 0, 0, 0);
}

void run(float *out, int n) { tile<<<(n + 15) / 16, 64>>>(out, n); }
