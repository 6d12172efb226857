// A kernel that tests its data for NaN or infinity is run on such data, however large its launch.
// RUN: %exits 1 gpurace %s --blockDim=1024 --gridDim=56 --repairs=0 | FileCheck %s
// CHECK-DAG: error: write-write race on 'flag[0]' in kernel 'any_nan'
// CHECK-DAG: error: write-write race on 'flag[0]' in kernel 'any_unequal'
// CHECK-DAG: error: write-write race on 'flag[0]' in kernel 'any_infinite'
// CHECK-DAG: note: the floating-point inputs of that run are NaN
// CHECK-DAG: note: the floating-point inputs of that run are infinite
__global__ void any_nan(const float *in, int *flag) {
  *flag = 0;
  if (isnan(in[blockIdx.x * blockDim.x + threadIdx.x]))
    *flag = 1;
}

__global__ void any_unequal(const double *in, int *flag) {
  *flag = 0;
  const double x = in[blockIdx.x * blockDim.x + threadIdx.x];
  if (x != x)
    *flag = 1;
}

__global__ void any_infinite(const float *in, int *flag) {
  *flag = 0;
  if (isinf(in[blockIdx.x * blockDim.x + threadIdx.x]))
    *flag = 1;
}
