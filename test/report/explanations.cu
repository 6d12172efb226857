// RUN: %exits 1 gpurace %s --blockDim=32 --gridDim=1 --repairs=0 | FileCheck %s

// CHECK: note: written by thread {{[0-9]+}} of block 0{{$}}
// CHECK: note: a non-coherent load may miss any earlier write of the launch
__global__ void stale(int *a, int *out) {
  a[threadIdx.x] = 1;
  __syncthreads();
  out[threadIdx.x] = __ldg(&a[threadIdx.x ^ 1]);
}

// CHECK: note: thread {{[0-9]+}} of block 0 cannot take part in it
// CHECK: note: the mask does not name the lane that calls
__global__ void narrow_mask(int *a) { a[threadIdx.x] = __shfl_sync(0xffff, 1, 0); }

// CHECK: note: a barrier's id must be from 0 to 15
__global__ void seventeenth_barrier() { asm volatile("bar.sync 16, 32;"); }
