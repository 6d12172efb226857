// A circular three-point filter over each row of a matrix. One warp streams the rows into a ring
// of stages and four warps filter them. Each stage has a `full` and an `empty` mbarrier.
#include <cstdint>

constexpr int Stages = 4, Width = 256, Producers = 32, Consumers = 128;

struct Barrier {
  uint64_t state;

  __device__ unsigned address() { return __cvta_generic_to_shared(&state); }

  __device__ void init(int threads) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(address()), "r"(threads) : "memory");
  }

  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(address()) : "memory");
  }

  __device__ void wait(int parity) {
    asm volatile("{\n"
                 ".reg .pred done;\n"
                 "AGAIN:\n"
                 "mbarrier.test_wait.parity.shared.b64 done, [%0], %1;\n"
                 "@!done bra AGAIN;\n"
                 "}" ::"r"(address()),
                 "r"(parity)
                 : "memory");
  }
};

// A place in the ring. The parity flips on each lap.
struct Cursor {
  int stage = 0, parity = 0;

  __device__ void advance() {
    if (++stage == Stages) {
      stage = 0;
      parity ^= 1;
    }
  }
};

__global__ void __launch_bounds__(Producers + Consumers)
    filter(const float *in, float *out, int rows) {
  __shared__ __align__(16) float ring[Stages][Width];
  __shared__ Barrier full[Stages], empty[Stages];
  if (threadIdx.x == 0)
    for (int stage = 0; stage < Stages; ++stage) {
      full[stage].init(Producers);
      empty[stage].init(Consumers);
    }
  __syncthreads(); // Needed: no barrier is used before it is set up.

  Cursor at;
  if (threadIdx.x < Producers) {
    for (int row = blockIdx.x; row < rows; row += gridDim.x, at.advance()) {
      // On the first lap this names the phase before the first, and returns at once.
      empty[at.stage].wait(at.parity ^ 1); // Needed: the stage's last row has been read.
      const float4 *from = reinterpret_cast<const float4 *>(in + (size_t)row * Width);
      for (int i = threadIdx.x; i < Width / 4; i += Producers)
        reinterpret_cast<float4 *>(ring[at.stage])[i] = from[i];
      full[at.stage].arrive(); // Needed: publishes the row.
    }
  } else {
    for (int row = blockIdx.x; row < rows; row += gridDim.x, at.advance()) {
      full[at.stage].wait(at.parity); // Needed: the row has been written.
      const float *x = ring[at.stage];
      for (int i = threadIdx.x - Producers; i < Width; i += Consumers)
        out[(size_t)row * Width + i] =
            0.25f * x[(i + Width - 1) % Width] + 0.5f * x[i] + 0.25f * x[(i + 1) % Width];
      empty[at.stage].arrive(); // Needed: hands the stage back.
    }
  }
}

void smooth(const float *in, float *out, int rows, int blocks) {
  filter<<<blocks, Producers + Consumers>>>(in, out, rows);
}
