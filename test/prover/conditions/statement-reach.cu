// RUN: %verdicts %s --blockDim=64
// A statement says no more than its words.
// RUN: %exits 2 gpurace %s -DEITHER 2>&1 | FileCheck %s
#define I (blockIdx.x * 64 + threadIdx.x)

// conditional
__global__ void own_part(int *a, const int *at) {
  // gpurace: assume distinct_if_used(at + blockIdx.x * 64)
  a[at[I]] = I;
}
__global__ void later_part(int *a, const int *at, int n) {
  // gpurace: assume distinct(at + n)
  a[at[I]] = I;
}

// verified
__global__ void beside_choice(int *a, const int *at, int n) {
  // gpurace: assume (n == 1 || n == 2) && distinct(at)
  a[at[I]] = I;
#ifdef EITHER
  // CHECK: error: use of undeclared identifier 'sorted'
  // gpurace: assume sorted(at) || n == 1
#endif
}

__global__ void before_each_write(int *out, const int *in, int n) {
  if (I < n) {
    // gpurace: assume separate(out, in)
    out[I] = in[I + 1];
  }
}

// conditional
__global__ void before_one_write(int *out, const int *in, int n) {
  if (n > 0) {
    // gpurace: assume separate(out, in)
  }
  out[I] = in[I + 1];
}

int *either(int *a, int *b);
void run(int *a, int *b, int n) {
  before_each_write<<<2, 64>>>(either(a, b), b, n);
  before_one_write<<<2, 64>>>(either(a, b), b, n);
}
