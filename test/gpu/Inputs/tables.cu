//xfail:RACE
//--blockDim=64 --gridDim=1
// Each kernel picks its pointer from a table in private memory.
__global__ void of_shared(int *out, int round) {
  __shared__ int ping[65], pong[65];
  int *sides[2] = {ping, pong};
  int *side = sides[round & 1];
  side[threadIdx.x] = threadIdx.x;
  out[threadIdx.x] = side[threadIdx.x + 1];
}

__global__ void of_parameters(int *ping, int *pong, int round) {
  int *sides[2] = {ping, pong};
  int *side = sides[round & 1];
  side[threadIdx.x] = side[threadIdx.x + 1] + 1;
}

__device__ int left[65], right[65];
__global__ void of_variables(int round) {
  int *sides[2] = {left, right};
  int *side = sides[round & 1];
  side[threadIdx.x] = side[threadIdx.x + 1] + 1;
}

struct Planes {
  int *plane[4];
};
__global__ void by_value(Planes all, int round) {
  int *side = all.plane[round & 3];
  side[threadIdx.x] = side[threadIdx.x + 1] + 1;
}

__global__ void of_many_shared(int *out, int round) {
  __shared__ int a[65], b[65];
  int *sides[40] = {a, b, a, b, a, b, a, b, a, b, a, b, a, b, a, b, a, b, a, b,
                    a, b, a, b, a, b, a, b, a, b, a, b, a, b, a, b, a, b, a, b};
  int *side = sides[round & 31];
  side[threadIdx.x] = threadIdx.x;
  out[threadIdx.x] = side[threadIdx.x + 1];
}

__global__ void of_both_spaces(int *out, int round) {
  extern __shared__ int buffer[];
  int *sides[3] = {buffer, buffer + 65, out + 64};
  for (int i = 0; i < round; ++i) {
    int *side = sides[i % 3];
    side[threadIdx.x] = side[threadIdx.x + 1] + 1;
  }
}
