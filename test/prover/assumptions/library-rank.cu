// A library's rank is no sign of a second axis. The kernel's own use of one is.
// RUN: %exits 1 gpurace %s --gridDim=1 -v | FileCheck %s
// CHECK-DAG: verified: 'flat'
// CHECK-DAG: error: write-write race {{.*}} in kernel 'square'
#include <cooperative_groups.h>
namespace cg = cooperative_groups;

__global__ void flat(int *out) { out[threadIdx.x] = cg::this_thread_block().thread_rank(); }
__global__ void square(int *out) { out[threadIdx.x] = cg::this_thread_block().thread_index().y; }
