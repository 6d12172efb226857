__global__ void segments_in_planes(const int *start, const int *length, float *force, int n) {
  for (int i = start[blockIdx.x] + threadIdx.x; i < start[blockIdx.x] + length[blockIdx.x]; i += blockDim.x)
    for (int d = 0; d < 3; ++d)
      force[i + d * n] += 1;
}

// Nothing shows where a thread's part of the list ends.
__global__ void append(const int *first, const float *x, int *list, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int j = 0, count = 0; j < n; ++j)
    if (x[j] < x[i])
      list[first[i] + count++] = j;
}

// Scaling is not accumulating.
__global__ void halves_through_index(float *v, const int *atom, float noise) {
  const int a = atom[blockIdx.x * blockDim.x + threadIdx.x];
  v[a] = 0.5f * v[a] + noise;
}

__global__ void common_factor(float *out, int heads, int width) {
  for (int c = threadIdx.x; c < width; c += blockDim.x)
    out[(blockIdx.y * heads + blockIdx.x) * width + c] = c;
}

__global__ void cross_entropy(float *gradient, const int *label, int classes) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  gradient[i * classes + label[i]] -= 1;
}

__global__ void two_lists(int *a, int *b, const int *start, const int *first, const int *second) {
  for (int i = threadIdx.x; i < first[blockIdx.x]; i += blockDim.x)
    a[start[blockIdx.x] + i] = i;
  for (int i = threadIdx.x; i < second[blockIdx.x]; i += blockDim.x)
    b[start[blockIdx.x] + i] = i;
}

__global__ void ragged(float *out, const int *end, int width) {
  const int row = end[blockIdx.y] + blockIdx.x;
  for (int c = threadIdx.x; row < end[blockIdx.y + 1] && c < width; c += blockDim.x)
    out[row * width + c] += 1;
}

__global__ void flipped(float *out, int w, int ld) {
  for (int x = threadIdx.x; x < w; x += blockDim.x)
    out[blockIdx.x * ld + w - 1 - x] += x;
}

__global__ void two_planes(float *p, int n, int capacity) {
  if (const int i = blockIdx.x * blockDim.x + threadIdx.x; i < n)
    p[i] = p[capacity + i] = i;
}

__global__ void untyped(int *out, const void *at) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[((const int *)at)[i]] = i;
}

__global__ void pitch_in_bits(int *out, int pitch, int w) {
  for (int x = threadIdx.x; x < w; x += blockDim.x)
    out[blockIdx.x * (pitch / 32) + x] += x;
}

__global__ void strided_indices(int *out, const int *at, int step) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[at[i * step]] = i;
}
