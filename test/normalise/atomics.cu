// Atomics and fences have the order and scope that CUDA gives them.
// RUN: print-normalised %s | FileCheck %s --implicit-check-not='stopped at'
#include <cuda/atomic>

__global__ void builtins(int *a, unsigned *u, float *f) {
  atomicAdd(a, 1);        // CHECK: atomicrmw add {{.*}} syncscope("device") monotonic
  atomicMin_block(a, 1);  // CHECK: atomicrmw min {{.*}} syncscope("block") monotonic
  atomicMax_system(u, 1); // CHECK: atomicrmw umax ptr %1, i32 1 monotonic
  atomicInc(u, 9);        // CHECK: atomicrmw uinc_wrap {{.*}} syncscope("device") monotonic
  atomicAdd(f, 1.f);      // CHECK: atomicrmw fadd {{.*}} syncscope("device") monotonic
  atomicExch(f, 1.f);     // CHECK: atomicrmw xchg {{.*}} syncscope("device") monotonic
  atomicCAS(a, 0, 1);     // CHECK: cmpxchg {{.*}} syncscope("device") monotonic monotonic
  __threadfence_block();  // CHECK: fence syncscope("block") seq_cst
  __threadfence();        // CHECK: fence syncscope("device") seq_cst
  __threadfence_system(); // CHECK: fence seq_cst
}

// CHECK-LABEL: kernel library
__global__ void library(int *a) {
  cuda::atomic_ref<int, cuda::thread_scope_block> flag(*a);
  // CHECK: store atomic i32 1, {{.*}} syncscope("block") release{{.*}} line [[@LINE+1]]
  flag.store(1, cuda::memory_order_release);
  // CHECK: load atomic i32, {{.*}} syncscope("block") acquire{{.*}} line [[@LINE+1]]
  flag.load(cuda::memory_order_acquire);
  // CHECK: atomicrmw add {{.*}} syncscope("block") acq_rel{{.*}} line [[@LINE+1]]
  flag.fetch_add(1, cuda::memory_order_acq_rel);
}

// CHECK-LABEL: kernel ptx
__global__ void ptx(int *a) {
  int x;
  // CHECK: atomicrmw or {{.*}} syncscope("device") release
  asm volatile("red.release.gpu.global.or.b32 [%0], 1;" ::"l"(a));
  // CHECK: fence syncscope("device") acq_rel
  asm volatile("fence.gpu;");
  // CHECK: load volatile i32
  asm volatile("ld.volatile.global.u32 %0, [%1];" : "=r"(x) : "l"(a));
  // CHECK: store <2 x i32>
  asm volatile("st.global.cs.v2.u32 [%0], {%1, %1};" ::"l"(a), "r"(x));
}
