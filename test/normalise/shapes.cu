// RUN: print-normalised %s | FileCheck %s --implicit-check-not='{{alloca|switch |ptrtoint|stopped at}}'

// CHECK-LABEL: kernel private_table
__global__ void private_table(int *a) {
  int offsets[3];
  for (int i = 0; i < 3; ++i)
    offsets[i] = 10 * i + 10;
  // CHECK-COUNT-3: store i32
  for (int i = 0; i < 3; ++i)
    a[offsets[i]] = 0;
}

// CHECK-LABEL: kernel butterfly
__global__ void butterfly(int *a) {
  int sum = a[threadIdx.x];
  // CHECK: [[LANE:%[0-9]+]] = {{.*}}@gpurace.register(i32 15)
  // CHECK: [[PARTNER:%[0-9]+]] = xor i32 [[LANE]], 16
  // CHECK-NEXT: @gpurace.shuffle(i32 -1, i32 %{{[0-9]+}}, i32 [[PARTNER]])
  // CHECK-COUNT-4: @gpurace.shuffle
  // CHECK-NOT: @gpurace.shuffle
  for (int distance = 16; distance > 0; distance /= 2)
    sum += __shfl_xor_sync(~0u, sum, distance);
  a[threadIdx.x] = sum;
}

// CHECK-LABEL: kernel cases
__global__ void cases(int *a, int n) {
  // CHECK: icmp eq i32 %1, 1
  // CHECK-COUNT-2: store i32
  switch (n) {
  case 1:
  case 2:
    a[0] = 1;
    break;
  default:
    a[1] = 2;
  }
}

struct Options {
  int *out;
  int offsets[64];
};

// CHECK-LABEL: kernel by_value
__global__ void by_value(Options options) {
  Options copy = options;
  // CHECK: store i32 1
  copy.out[copy.offsets[threadIdx.x]] = 1;
}

__device__ void first(int *a) { a[0] = 1; }
__device__ void second(int *a) { a[0] = 2; }

// CHECK-LABEL: kernel indirect
__global__ void indirect(int *a, int n) {
  void (*chosen)(int *) = n ? first : second;
  // CHECK-COUNT-2: icmp eq ptr
  // CHECK-DAG: store i32 1
  // CHECK-DAG: store i32 2
  chosen(a);
}

typedef int Four __attribute__((vector_size(16)));

// CHECK-LABEL: kernel vector_arithmetic
__global__ void vector_arithmetic(Four *in, int *a) {
  // CHECK: load <4 x i32>
  // CHECK-NOT: add <4
  // CHECK: add i32
  a[(in[0] + 1)[2]] = 0;
}

// CHECK-LABEL: kernel shared_address
__global__ void shared_address(int n) {
  __shared__ int tile[1024];
  unsigned address = __cvta_generic_to_shared(tile) + 4 * threadIdx.x;
  // CHECK: phi ptr
  // CHECK: store i32 %{{.*}}, ptr addrspace(3)
  for (int i = 0; i < n; ++i, address += 128)
    asm volatile("st.shared.u32 [%0+8], %1;" ::"r"(address), "r"(i));
}

struct Ring {
  unsigned head : 8, parity : 1, stages : 7;
};

// CHECK-LABEL: kernel bit_fields
__global__ void bit_fields(int *a, int n) {
  Ring ring;
  ring.head = 0;
  ring.stages = 3;
  // CHECK-NOT: freeze
  // CHECK: phi i8 [ 0,
  // CHECK: srem i32 %{{[0-9]+}}, 3
  for (int i = 0; i < n; ++i) {
    a[ring.head] = 0;
    ring.head = (ring.head + 1) % ring.stages;
  }
}
