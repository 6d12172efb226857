// RUN: %needed %s --blockDim=128
__device__ void sync(int id, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(threads) : "memory");
}
__device__ void arrive(int id, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

__global__ void halves(int *out, int rounds) {
  __shared__ int cell[128];
  int t = threadIdx.x, v = t;
  for (int round = 0; round < rounds; ++round) {
    cell[t] = v;
    sync(1 + t / 64, 64); // Needed
    v += cell[t ^ 63];
    sync(1 + t / 64, 64); // Needed
  }
  out[blockIdx.x * 128 + t] = v;
}

__global__ void hand_over(const int *in, int *out, int rounds) {
  __shared__ int cell[32];
  int t = threadIdx.x, sum = 0;
  if (t < 32) {
    for (int round = 0; round < rounds; ++round) {
      sync(1, 128); // Needed
      cell[t] = in[round * 32 + t];
      arrive(2, 128); // Needed
    }
  } else {
    for (int round = 0; round < rounds; ++round) {
      arrive(1, 128); // Needed
      sync(2, 128);   // Needed
      sum += cell[t % 32];
    }
  }
  out[blockIdx.x * 128 + t] = sum;
}

__global__ void double_buffer(const int *in, int *out, int rounds) {
  constexpr int Full = 1, Empty = 3;
  __shared__ int cell[2][64];
  int t = threadIdx.x, sum = 0;
  for (int round = 0; round < rounds; ++round) {
    int side = round & 1;
    if (t < 64) {
      if (round >= 2) {
        sync(Empty + side, 128); // Needed
      }
      cell[side][t] = in[round * 64 + t];
      arrive(Full + side, 128); // Needed
    } else {
      sync(Full + side, 128); // Needed
      sum += cell[side][127 - t];
      if (round + 2 < rounds) {
        arrive(Empty + side, 128); // Needed
      }
    }
  }
  out[blockIdx.x * 128 + t] = sum;
}

// Barrier 0 serves both forms, since every thread has left one before it comes to the other.
__global__ void shares_id(int *out) {
  __shared__ int cell[128];
  int t = threadIdx.x;
  cell[t] = t;
  sync(0, 128); // Needed
  int v = cell[127 - t];
  __syncthreads(); // Needed
  cell[t] = v;
  sync(0, 128); // Needed
  out[blockIdx.x * 128 + t] = cell[t ^ 63];
}

// Each round another thread writes a cell, and only the readers lie between two writers.
__global__ void writers_rotate(int *out, int rounds) {
  __shared__ int cell[32];
  int t = threadIdx.x, sum = 0;
  for (int round = 0; round < rounds; ++round) {
    if (t < 32) {
      cell[(t + round) % 32] = t;
      arrive(1, 128);
      sync(2, 128);
    } else {
      sync(1, 128); // Needed
      sum += cell[t % 32];
      arrive(2, 128);
    }
  }
  out[blockIdx.x * 128 + t] = sum;
}
