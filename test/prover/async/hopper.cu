// RUN: %exits 3 gpurace %s --blockDim=128 --arch=sm_90a | FileCheck %s
// What is not modelled is named, and never skipped.
__global__ void bulk_copy(const float *in) {
  __shared__ __align__(16) float tile[256];
  __shared__ unsigned long long full;
  // CHECK: hopper.cu:[[@LINE+1]]:{{.*}}'cp.async.bulk
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 1024, [%2];"
               ::"r"((unsigned)__cvta_generic_to_shared(tile)), "l"(in),
               "r"((unsigned)__cvta_generic_to_shared(&full)) : "memory");
}

__global__ void warp_group(unsigned long long a, unsigned long long b, float *out) {
  float d[4] = {};
  // CHECK: hopper.cu:[[@LINE+1]]:{{.*}}'wgmma.mma_async
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "l"(a), "l"(b));
  out[blockIdx.x * 128 + threadIdx.x] = d[0];
}
// CHECK: 2 kernels: 2 unknown
