// Right for an even width. The grid rounds up the number of pairs, not the width.
__global__ void swap_pairs(float *x, int rows, int width) {
  int col = 2 * (blockIdx.x * 32 + threadIdx.x), row = blockIdx.y * 4 + threadIdx.y;
  if (col >= width || row >= rows) return;
  float2 *p = (float2 *)x + (row * width + col) / 2;
  float2 v = *p;
  *p = make_float2(-v.y, v.x);
}

void run(float *x, int rows, int width) {
  swap_pairs<<<dim3((width / 2 + 31) / 32, (rows + 3) / 4), dim3(32, 4)>>>(x, rows, width);
}
