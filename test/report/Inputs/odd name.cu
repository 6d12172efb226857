__device__ void put(int *s, int t) {
  /* 𝛼 é */ s[t] = t; // <script>alert("{0}")</script> &amp;
}
__global__ void k(int *out) {
  __shared__ int s[64];
  put(s, threadIdx.x);
  out[threadIdx.x] = s[63 - threadIdx.x];
}
__device__ void elsewhere(int *);
__global__ void opaque(int *a) { elsewhere(a); }
__global__ void stub() { __trap(); }
