// Each block owns the segment that a table of starts and a table of lengths give it. The starts are the running sum of the lengths.
#include <cuda_runtime.h>

__global__ void halve_segments(const int* start, const int* length, float* values) {
  const int from = start[blockIdx.x];
  const int to = from + length[blockIdx.x];
  for (int at = from + threadIdx.x; at < to; at += blockDim.x) values[at] *= 0.5f;
}

void halve(const int* start, const int* length, float* values, int segments) {
  halve_segments<<<segments, 128>>>(start, length, values);
}
