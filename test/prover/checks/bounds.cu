// RUN: %verdicts %s --checks=bounds --blockDim=64 --gridDim=1
#define T threadIdx.x

__device__ const int table[4] = {1, 2, 3, 4};

// defect: LLVM would fold this load away
__global__ void past_a_table(int *out) { out[T] = table[4]; }

// verified
__global__ void masked_into_a_table(int *out) { out[T] = table[out[T] & 3]; }

// defect: the code bounds the index, and so expects any
__global__ void mask_too_wide(const int *in, int *out) { out[T] = table[in[T] & 7]; }

// defect: and this store
__global__ void past_a_local(int *out) {
  int own[4] = {};
  own[4] = out[T];
  out[T] = own[0];
}

// defect: no condition pins a flag
__global__ void by_a_flag(int *out, bool last) {
  __shared__ int s[64];
  out[T] = s[last ? 64 : 0];
}

// defect
__global__ void by_a_tested_number(int *out, int which) {
  int own[4] = {out[T], 1, 2, 3};
  out[T] = own[which ? 4 : 0];
}

// defect
__global__ void huge_fill() {
  __shared__ int s[64];
  memset(s, 0, 1u << 30);
}

// conditional: unless n % 4 == 0, the last vector starts inside and ends outside
__global__ void vector(float *out, int n) {
  // gpurace: assume extent(out) == n
  if (4 * T < n)
    reinterpret_cast<float4 *>(out)[T] = {};
}

// defect
__global__ void bytes(void *out) {
  // gpurace: assume extent(out) == 63
  static_cast<char *>(out)[T] = 0;
}

// verified: an extent says nothing of what lies before its pointer
__global__ void from_the_middle(int *out) {
  int *middle = out + 64;
  // gpurace: assume extent(middle) == 64
  out[T] = middle[T];
}

// verified
__global__ void full_list(const int *in, int *out, int n) {
  int list[8], count = 0;
  for (int i = 0; i < n; ++i)
    if (in[i] > T && count < 8)
      list[count++] = i;
  out[T] = count > 0 ? list[count - 1] : 0;
}

// defect: the count can reach 8
__global__ void read_past_the_list(const int *in, int *out, int n) {
  int list[8], count = 0;
  for (int i = 0; i < n; ++i)
    if (in[i] > T && count < 8)
      list[count++] = i;
  out[T] = list[count];
}
