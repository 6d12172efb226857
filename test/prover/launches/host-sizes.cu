// RUN: %exits 1 gpurace %s -v --repairs=0 | FileCheck %s

// Each of a list of evenly spaced sizes is a multiple of the tile, or one is not.
// CHECK-DAG: verified: 'tiles<256>'
// CHECK-DAG: error: write-write race on 'c[{{.*}}]' in kernel 'tiles<96>'
template <int Step> __global__ void tiles(float *c, int n) {
  c[blockIdx.y * n + blockIdx.x * 128 + threadIdx.x] = threadIdx.x;
}
template <int Step> void trySizes(float *c) {
  int sizes[64];
  for (int i = 0; i < 64; ++i)
    sizes[i] = (i + 1) * Step;
  for (int i = 0; i < 64; ++i)
    tiles<Step><<<dim3((sizes[i] + 127) / 128, 2), 128>>>(c, sizes[i]);
}
void both(float *c) {
  trySizes<256>(c);
  trySizes<96>(c);
}

// A caller's dim3 sets no axis, unless the wrapper says something of it.
// CHECK-DAG: verified: 'flat<0>'
// CHECK-DAG: in kernel 'flat<1>'
// CHECK-DAG: 8 kernels: 3 verified, 1 conditional, 4 with defects
template <int Copy> __global__ void flat(int *a) { a[blockIdx.x * blockDim.x + threadIdx.x] += 1; }
void passedOn(int *a, dim3 grid, dim3 block) { flat<0><<<grid, block>>>(a); }
void checked(int *a, dim3 grid, dim3 block) {
  if (block.y > 1)
    flat<1><<<grid, block>>>(a);
}
void rows(int *a, int width, int height) { flat<2><<<dim3(width, height), 32>>>(a); }

// A row is as wide as its last element lies.
// CHECK-DAG: 'padded' is free of races only if ld {{.*}}n
__global__ void padded(float *a, int n, int ld) {
  if (threadIdx.x == 0)
    a[blockIdx.x * ld + n] = 0;
  if (threadIdx.x < n)
    a[blockIdx.x * ld + threadIdx.x] = 1;
}

// Two threads must not set one condition of a graph at once.
// CHECK-DAG: verified: 'decide'
// CHECK-DAG: in kernel 'contend'
__global__ void decide(cudaGraphConditionalHandle handle) {
  if (threadIdx.x == 0)
    cudaGraphSetConditional(handle, 1);
}
__global__ void contend(cudaGraphConditionalHandle handle) {
  cudaGraphSetConditional(handle, threadIdx.x);
}
