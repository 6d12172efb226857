// Right when the row offsets never fall.
__global__ void scaleRows(int rows, const int *start, const float *d, float *v) {
  int r = blockIdx.x * blockDim.x + threadIdx.x;
  if (r < rows) for (int k = start[r]; k < start[r + 1]; k++) v[k] *= d[r];
}
void scale(int rows, const int *start, const float *d, float *v) { scaleRows<<<(rows + 255) / 256, 256>>>(rows, start, d, v); }
