// RUN: %verdicts %s --checks=default,uninitialised --blockDim=64 --gridDim=1
#define T threadIdx.x

// verified
__global__ void masked(int *out, int n) {
  __shared__ int s[64];
  if (T < n)
    s[T] = 1;
  __syncthreads();
  const int value = s[63 - T];
  out[T] = 63 - T < n ? value : 0;
}

// defect: the value decides a branch
__global__ void tested(int *out) {
  __shared__ int s[64];
  if (T < 63)
    s[T] = 1;
  __syncthreads();
  if (s[63 - T] > 0)
    out[T] = 1;
}

// defect: an atomic reads too
__global__ void never_cleared(int *out) {
  __shared__ int sum;
  atomicAdd(&sum, 1);
  __syncthreads();
  out[T] = sum;
}

struct Best {
  double value;
  int index;
};

// possible: only its padding is not written
__global__ void padded(Best *out) {
  __shared__ Best s[64];
  s[T].value = 1, s[T].index = T;
  __syncthreads();
  out[T] = s[63 - T];
}

// defect
__global__ void copied_whole(Best *out) {
  __shared__ Best s[64];
  out[T] = s[T];
}

// possible: the store loads the word around its field
__global__ void bit_field(int *out) {
  __shared__ struct { int low : 4, high : 4; } s[64];
  s[T].low = 1;
  out[T] = s[T].low;
}

// conditional: the caller keeps each count within the block
__global__ void counted(const int *count, int *out) {
  __shared__ int s[128];
  s[T] = T;
  __syncthreads();
  for (int i = 0; i < count[T]; ++i)
    out[T] += s[i];
}
