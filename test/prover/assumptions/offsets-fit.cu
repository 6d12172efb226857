// RUN: %verdicts %s --blockDim=32
// Only an offset or a loop's bound is taken to fit. Whatever else a guard compares wraps.
#define T threadIdx.x
#define B blockIdx.x

// defect: blocks 0 and 65536 both pass.
__global__ void below_a_constant(int *a) { if (B * 65536u < 1 && T == 0) *a = B; }
__global__ void shifted(int *a) { if ((B << 16) == 0 && T == 0) *a = B; }
__global__ void as_signed(int *a) { if ((int)(B * 65536u) == 0 && T == 0) *a = B; }
__global__ void narrowed(int *a) { if ((unsigned)((size_t)B * 65536) == 0 && T == 0) *a = B; }
__global__ void with_the_thread(int *a) { if (B * 65536u + T == 0) *a = B; }

// defect: a small factor only needs a larger grid.
__global__ void small_factor(int *a) { if (B * 4096u == 0 && T == 0) *a = B; }
__global__ void by_an_argument(int *a, unsigned n) { if (n > 0 && B * n == 0 && T == 0) *a = B; }

// defect: the test that picks an offset, or that leaves a loop, is no offset itself.
__global__ void picks_an_offset(int *a) { a[max(B * 65536u == 0 ? 0 : B, 0u) * 32 + T] = B; }
__global__ void leaves_a_loop(int *a) {
  for (int i = 0; i < 2; ++i) {
    if (B * 65536u > 0)
      break;
    a[T * 2 + i] = B;
  }
}

// defect: the product is shifted before it reaches the address.
__global__ void shifted_back(int *a) { a[((B * 4096u) >> 7) + T] = B; }

// defect: the product is an offset only in the first blocks.
__global__ void offset_elsewhere(int *a, int *out) {
  if (B < 4 && T == 0)
    out[B * 65536u] = 1;
  if (B * 65536u < 1 && T == 0)
    *a = B;
}

// verified: an offset is split into row and column.
__global__ void vectors(float4 *a, int n) {
  const int i = (B * blockDim.x + T) * 4;
  if (i < n)
    a[i / 4].x += 1;
}

// defect: the running sum is zero again in trip 4096.
__global__ void running_sum(int *a, int n) {
  if (B > 0 || T > 1)
    return;
  unsigned tag = 0;
  for (int i = 0; i < n; ++i, tag += 1u << 20)
    if (tag == 0 && (i == 0) == (T == 0))
      *a = T;
}

// verified: the global index is always covered, in whichever shape.
__global__ void first_thread(int *a) { if (B * blockDim.x + T == 0) *a = 1; }
__global__ void first_of_a_plane(int *a) {
  if ((blockIdx.y * gridDim.x + B) * blockDim.x + T == 0)
    *a = 1;
}

// defect: a product that is tested for equality wraps, even if it is an offset too.
__global__ void also_an_offset(int *a, const int *in) { if (in[B << 23] && (B << 23) + T == 0) *a = B; }

__global__ void widened_and_masked(int *a, const int *in) {
  if (in[B * 128u] && ((B * 128u) & ~1ull) == 640)
    a[T] = B;
}

// defect: the counter is small, and its factor is not.
__global__ void short_loop(int *a, unsigned n) {
  for (unsigned i = 1; i < n && i <= 8; ++i)
    if ((i << 29) < 1)
      a[B] = T;
}

// verified: the guard computes an offset anew.
__global__ void recomputed(int *a) {
  a[B * 4096u + T + 1] = 1;
  if (B * 4096u + T < 1)
    *a = 1;
}
__global__ void last_columns(int *a, unsigned n) {
  if (B * 128 + T * 4 + 3 < n)
    for (int i = 0; i < 4; ++i)
      a[blockIdx.y * n + B * 128 + T * 4 + i] = 1;
}
