//xfail
//--blockDim=64 --gridDim=1
// A store past the end of a local variable hides no race on other memory.
__global__ void kernel(int *out, int n) {
  int a, b;
  int *own = n > 0 ? &a : &b;
  own[1] = 1;
  out[0] += 1; // conflict
}
