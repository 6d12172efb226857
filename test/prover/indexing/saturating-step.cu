// RUN: %verdicts %s --blockDim=64 --gridDim=1

// verified: the step only stops at the end
__global__ void stops(int *a, int n) {
  const int step = blockDim.x;
  for (int i = threadIdx.x; i < n; i = i < n - step ? i + step : n)
    a[i] += 1;
}

// defect: the step is too short
__global__ void overlaps(int *a, int n) {
  const int step = blockDim.x / 2;
  for (int i = threadIdx.x; i < n; i = i < n - step ? i + step : n)
    a[i] += 1;
}
