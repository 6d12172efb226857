float *either(float *a, float *b);
dim3 pick_grid(int n);

__global__ void unlinked(const float *in, float *out) { out[threadIdx.x] = in[threadIdx.x + 1]; }
__global__ void one_row(float *out) {
  if (float &x = out[blockIdx.x * 64 + threadIdx.x]; x < 1)
    x = 0;
}

void run(float *a, float *b, int n) {
  unlinked<<<1, 64>>>(either(a, b), b);
  one_row<<<pick_grid(n), 64>>>(a);
}
