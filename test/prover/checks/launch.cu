// RUN: %exits 1 gpurace %s --checks=launch --arch=sm_80 > %t
// RUN: FileCheck %s < %t
// RUN: not grep -E "(error|warning): .*'fine_" %t
#define ALLOW(kernel, bytes) cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes)

__global__ void huge_grid() {}
void launch1() { huge_grid<<<3000000000u, 32>>>(); }
// CHECK-DAG: it asks for 3000000000 blocks along x, and the limit is 2147483647

__global__ void empty_block() {}
void launch2() { empty_block<<<1, 16 / 32>>>(); }
// CHECK-DAG: error: invalid launch in kernel 'empty_block'

__global__ void __launch_bounds__(2048) wide_bounds() {}
void launch3() { wide_bounds<<<1, 2048>>>(); }
// CHECK-DAG: it asks for 2048 threads in a block, and the limit is 1024

__global__ void __launch_bounds__(128) narrow_bounds() {}
void launch4() { narrow_bounds<<<1, 256>>>(); }
// CHECK-DAG: the limit is 128, by the kernel's launch bounds

__global__ void no_opt_in() {}
void launch5() { no_opt_in<<<1, 32, 65536>>>(); }
// CHECK-DAG: it asks for 65536 bytes of shared memory, and the limit is 49152, unless

__global__ void small_opt_in() {}
void launch6() { ALLOW(small_opt_in, 1000), small_opt_in<<<1, 32, 2000>>>(); }
// CHECK-DAG: it asks for 2000 bytes of dynamic shared memory, and the limit is 1000

__global__ void past_the_card() {}
void launch7() { ALLOW(past_the_card, 200000), past_the_card<<<1, 32, 200000>>>(); }
// CHECK-DAG: the limit is 166912 on sm_80

__global__ void negative_shared() {}
void launch8() { negative_shared<<<1, 32, 49152 - 50000>>>(); }
// CHECK-DAG: error: invalid launch in kernel 'negative_shared'

__global__ void open_shared() {}
void launch9(int n) { open_shared<<<1, 32, n * sizeof(float)>>>(); }
// CHECK-DAG: warning: kernel 'open_shared' can be launched only if n <= 12288

__global__ void fine_empty_grid() {}
void launch10() { fine_empty_grid<<<0, 32>>>(); }

__global__ void fine_all_of_the_card() {}
void launch11() {
  int most;
  cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0);
  ALLOW(fine_all_of_the_card, most), fine_all_of_the_card<<<1, 32, most>>>();
}

__global__ void fine_on_a_larger_card() {}
void launch12() {
  cudaDeviceProp card;
  cudaGetDeviceProperties(&card, 0);
  if (card.sharedMemPerBlockOptin >= 200000)
    ALLOW(fine_on_a_larger_card, 200000), fine_on_a_larger_card<<<1, 32, 200000>>>();
}

__global__ void fine_by_occupancy() {}
void launch13() {
  int grid, block;
  cudaOccupancyMaxPotentialBlockSize(&grid, &block, fine_by_occupancy);
  fine_by_occupancy<<<grid, block>>>();
}
