// printf reads the strings that it prints, and not what a printed pointer leads to.
// RUN: %exits 3 gpurace %s --blockDim=64 --gridDim=1 | FileCheck %s
// CHECK: possible read-write race on 'name{{.*}}' in kernel 'text'
// CHECK: 3 kernels: 1 verified, 2 with possible defects
__global__ void text() {
  __shared__ char name[8];
  if (threadIdx.x == 0)
    name[0] = 0;
  if (threadIdx.x == 1)
    printf("%s\n", name);
}

__global__ void modified() {
  __shared__ wchar_t name[8];
  if (threadIdx.x == 0)
    name[0] = 0;
  if (threadIdx.x == 1)
    printf("%-8ls\n", name);
}

__global__ void address(char *name) {
  name[threadIdx.x] = 0;
  printf("%p\n", name);
  printf("%s\n", threadIdx.x ? "other" : "first");
}
