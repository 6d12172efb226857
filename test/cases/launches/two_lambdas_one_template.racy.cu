//xfail:RACE
//
// Both kernels are named `each<(lambda)>`, and `side` makes the host see other code.
// The first launch has 64 threads, and must not take the size of the second.
__host__ __device__ int side() {
#ifdef __CUDA_ARCH__
  return 1;
#else
  return 0;
#endif
}

template <class F> __global__ void each(F f) { f(threadIdx.x); }

void run(int* a) {
  each<<<1, 64>>>([=] __device__(int i) { a[0] = i; }); // conflict
  each<<<1, 1>>>([=] __device__(int i) { a[i] = i; });
}
