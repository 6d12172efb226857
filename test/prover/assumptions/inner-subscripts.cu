// RUN: %verdicts %s --blockDim=32 --gridDim=1
// A loaded subscript is taken to stay in its row only on a side where the code sets no bound.
#define T threadIdx.x
using Row = int[8];

// verified
__global__ void loaded(Row *a, const int *in) { a[T][in[T]] = T; }
__global__ void loaded_unsigned(Row *a, const unsigned *in) { a[T][in[T]] = T; }
__global__ void loaded_byte(Row *a, const unsigned char *in) { a[T][in[T]] = T; }
__global__ void with_a_sentinel(Row *a, const int *in) { if (in[T] >= 0) a[T][in[T]] = T; }
__global__ void with_a_capacity(Row *a, const int *in) { if (in[T] < 8) a[T][in[T]] = T; }
__global__ void loaded_capacity(Row *a, const int *in) { if (in[T] < in[T + 32]) a[T][in[T]] = T; }
__global__ void clamped(Row *a, const int *in) { a[T][min(in[T], 7)] = T; }

// defect: each bound lets one more through than the row holds.
__global__ void above(Row *a, const int *in) { if (in[T] <= 8) a[T][in[T]] = T; }
__global__ void above_unsigned(Row *a, const unsigned *in) { if (in[T] <= 8) a[T][in[T]] = T; }
__global__ void below(Row *a, const int *in) { if (in[T] >= -1) a[T][in[T]] = T; }
__global__ void shifted(Row *a, const int *in) { if (in[T] < 8) a[T][in[T] + 1] = T; }
__global__ void mirrored(Row *a, const int *in) { if (in[T] >= 0) a[T][8 - in[T]] = T; }
__global__ void after_a_return(Row *a, const int *in) {
  if (in[T] > 8)
    return;
  a[T][in[T]] = T;
}
__global__ void clamped_too_high(Row *a, const int *in) { a[T][min(in[T], 8)] = T; }
__global__ void masked(Row *a, const int *in) { a[T][in[T] & 15] = T; }
__global__ void reduced(Row *a, const unsigned *in) { a[T][in[T] % 9] = T; }
__global__ void chosen(Row *a, const int *in) { a[T][in[T] == 5 ? 8 : in[T + 32]] = T; }
__global__ void top_bits(Row *a, const unsigned *in) { a[T][in[T] >> 28] = T; }
__global__ void trapped(Row *a, const int *in) {
  if (in[T] > 8)
    __trap();
  a[T][in[T]] = T;
}
__global__ void count_tested_too_late(Row *a, const int *in, int n) {
  for (int i = 0, count = 0; i < n; ++i)
    if (in[i * 32 + T]) {
      a[T][count++] = i + T;
      if (count > 8)
        break;
    }
}

// verified: these tests choose work, and bound nothing.
__global__ void either(Row *a, const int *in) { if (in[T] == 0 || in[T + 32] > 0) a[T][in[T]] += 1; }
__global__ void outside(Row *a, const int *in) { if (in[T] < 2 || in[T] > 5) a[T][in[T]] += 1; }

// conditional: on n <= 8.
__global__ void open_bound(Row *a, const int *in, int n) { if (in[T] < n) a[T][in[T]] += 1; }
