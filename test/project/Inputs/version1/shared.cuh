template <int N> __global__ void divide(int *a) { a[threadIdx.x / N] = threadIdx.x; }
