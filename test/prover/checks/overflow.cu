// RUN: %verdicts %s --checks=overflow --blockDim=64 --gridDim=50000
#define T threadIdx.x
#define ROW int(blockIdx.x)

// defect: an odd stride is no hash
__global__ void odd_stride(char *out) { out[blockIdx.x * 100001 + T] = 0; }

// verified: this one is
__global__ void hashed(char *out) { out[blockIdx.x * 2654435761u >> 22] = 0; }

// defect
__global__ void shifted(char *out) { out[ROW * 100000 >> 1] = 0; }

// defect: a mask does not excuse a signed overflow
__global__ void aligned(char *out) { out[ROW * 100000 & ~3] = 0; }

// defect
__global__ void packed(char *out) { out[blockIdx.x << 17 | T] = 0; }

// defect: a negative index passes the test
__global__ void tested(char *out) {
  if (int i = ROW * 100000; i < 2000000000)
    out[i] = 0;
}

// defect: the cast comes too late
__global__ void late(char *out) { out[size_t(ROW * 100000)] = 0; }

// verified
__global__ void early(char *out) { out[size_t(ROW) * 100000] = 0; }

// conditional: the loop's test reads a step that has wrapped
__global__ void stepped(char *out, int n) {
  for (int i = 0; i < n; i += gridDim.x * 4096)
    out[i + T] = 0;
}
