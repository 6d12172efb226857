// No shared or global access and no sync is added, removed or merged, although an optimiser would
// do so to each of these. Every load, store and barrier of the output has a line below.
// RUN: print-normalised %s | FileCheck %s --implicit-check-not='{{ load | store |llvm.mem|atomicrmw|gpurace.barrier}}'

// CHECK-LABEL: kernel dead_and_repeated
__global__ void dead_and_repeated(int *a, const int *__restrict__ b) {
  __shared__ int never_read;
  // CHECK: load i32{{.*}} line [[@LINE+1]]
  int unused = a[0];
  // CHECK-COUNT-2: load i32{{.*}} line [[@LINE+2]]
  // CHECK: store i32 0{{.*}} line [[@LINE+1]]
  a[1] = (b[0] + b[0]) * 0;
  // CHECK: store i32 2{{.*}} line [[@LINE+1]]
  a[1] = 2;
  // CHECK: load i32{{.*}} line [[@LINE+2]]
  // CHECK: store i32{{.*}} line [[@LINE+1]]
  a[2] *= 1;
  // CHECK: store i32 1{{.*}} line [[@LINE+1]]
  never_read = 1;
  // CHECK: atomicrmw add{{.*}} line [[@LINE+1]]
  atomicAdd(a, 0);
  // CHECK-COUNT-2: call void @gpurace.barrier
  __syncthreads();
  __syncthreads();
}

// CHECK-LABEL: kernel same_in_both_arms
__global__ void same_in_both_arms(int *a) {
  // CHECK-DAG: store i32 1{{.*}} line [[@LINE+5]]
  // CHECK-DAG: gpurace.barrier{{.*}} line [[@LINE+5]]
  // CHECK-DAG: store i32 1{{.*}} line [[@LINE+6]]
  // CHECK-DAG: gpurace.barrier{{.*}} line [[@LINE+6]]
  if (threadIdx.x) {
    a[0] = 1;
    __syncthreads();
  } else {
    a[0] = 1;
    __syncthreads();
  }
}

// CHECK-LABEL: kernel invariant_in_loop
__global__ void invariant_in_loop(int *a, int n) {
  // CHECK: phi i32
  // CHECK: br i1
  // CHECK: load i32{{.*}} line [[@LINE+3]]
  // CHECK: store i32{{.*}} line [[@LINE+2]]
  for (int i = 0; i < n; ++i)
    a[0] += i;
}

// CHECK-LABEL: kernel part_of_a_copy
__global__ void part_of_a_copy(const int4 *in, int *out) {
  // CHECK: load <4 x i32>{{.*}} line [[@LINE+1]]
  int4 all = in[threadIdx.x];
  // CHECK: store i32{{.*}} line [[@LINE+1]]
  out[0] = all.y;
}

// CHECK-LABEL: kernel own_or_shared
__global__ void own_or_shared(int *a, int n) {
  int own = 7;
  // CHECK: br i1
  // CHECK: load i32, ptr %0{{.*}} line [[@LINE+3]]
  // CHECK: store i32{{.*}} line [[@LINE+2]]
  int *chosen = n ? a : &own;
  a[1] = *chosen;
}

// An undefined value may be any, so neither arm goes.
// CHECK-LABEL: kernel undefined_branch
__global__ void undefined_branch(int *a) {
  int unset;
  // CHECK: freeze i32 poison
  // CHECK-DAG: store i32 1
  // CHECK-DAG: store i32 2
  if (unset)
    a[0] = 1;
  else
    a[0] = 2;
}

__constant__ int set_by_host = 3;
__constant__ const int fixed = 4;

// CHECK-LABEL: kernel constant_memory
__global__ void constant_memory(int *a) {
  // CHECK: load i32{{.*}}set_by_host
  // CHECK: store i32 %
  a[0] = set_by_host;
  // CHECK: store i32 4
  a[1] = fixed;
}
