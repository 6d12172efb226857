//pass
//--blockDim=32 --gridDim=1
// The step reads `x`, although its value does not depend on it.
__global__ void kernel(int *out, const int *in, int n) {
  int x = 0;
  for (int i = 0; i < n; i++) {
    out[4 * threadIdx.x + (x & 3)] = i;
    x = (x + in[i]) - (x + 1);
  }
}
