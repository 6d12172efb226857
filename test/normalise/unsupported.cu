// What no table lists is named, and never skipped.
// RUN: print-normalised %s --arch=sm_90a | FileCheck %s
// RUN: print-normalised %s --arch=sm_90a --gpuverify --kernel=bodiless | FileCheck %s --check-prefix=PURE

__device__ int by_value(int2);
__device__ int by_pointer(int *);
__device__ int factorial(int n) { return n ? n * factorial(n - 1) : 1; }

__global__ void bodiless(int *a, int2 *pairs) {
  // PURE: load <2 x i32>
  // PURE: by_value{{.*}}: fresh
  a[0] = by_value(*pairs); // CHECK: line [[@LINE]]: stopped at a call of 'by_value', which has no body here
  // PURE: stopped at a call of 'by_pointer'
  a[1] = by_pointer(a);
}

__global__ void recursive(int *a) {
  a[0] = factorial(a[1]); // CHECK: stopped at a recursive call of 'factorial'
}

__global__ void ptx(int *a, unsigned barrier) {
  asm volatile("tcgen05.fence::before_thread_sync;"); // CHECK: stopped at the PTX instruction 'tcgen05.fence::before_thread_sync'
  asm volatile("st.async.u32 [%0], 1;" ::"l"(a)); // CHECK: stopped at the PTX instruction 'st.async.u32'
  asm volatile("st.u32 [table], 1;");          // CHECK: stopped at the name 'table' in inline PTX
  asm volatile("bra elsewhere;");              // CHECK: stopped at a jump out of inline PTX
  asm volatile("st.u32 [%0, 1;" ::"l"(a));     // CHECK: stopped at the PTX instruction 'st.u32'
  // CHECK: stopped at a test of an mbarrier that is not a plain wait loop
  asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
               : "=r"(a[0])
               : "r"(barrier));
}

__global__ void two_entries(int *a, int n) {
  // CHECK: stopped at a loop with more than one entry
  if (n)
    goto middle;
  while (a[0]) {
    a[1] = 1;
  middle:
    a[2] = 1;
  }
}

template <int N> __device__ void doubling(int *a) {
  doubling<N - 1>(a);
  doubling<N - 1>(a + 1);
}
template <> __device__ void doubling<0>(int *a) {
#define TEN(x) x x x x x x x x x x
  TEN(TEN(*a = 0;))
}

// CHECK: stopped at the limit of 400,000 instructions
__global__ void too_large(int *a) { doubling<30>(a); }

__global__ void parent(int *a, void *child) {
  // CHECK: line [[@LINE+1]]: stopped at a launch from the device that is not followed
  cudaLaunchDevice(child, cudaGetParameterBuffer(8, 8), 1, 1, 0, nullptr);
}
