//pass
//--blockDim=48 --gridDim=2
#include <cuda_fp16.h>

struct Pair {
  short low;
  double high;
};
__device__ const int table[] = {3, 1, 4, 1, 5, 9, 2, 6};
__constant__ float weights[4];
__device__ unsigned total;

__global__ void compute(const int *in, const float *real, long long *out, Pair pair, int n) {
  const int t = threadIdx.x, x = in[t] - 7, y = in[t + 48] + 1;
  const unsigned u = x * 0x9e3779b9u;
  const float f = real[t] / 3 - 2;
  long long *to = out + (blockIdx.x * 48 + t) * 48;
  int local[8];
  for (int i = 0; i < 8; ++i) local[i] = table[i] * x;
  *to++ = x / y, *to++ = x % y, *to++ = u / y, *to++ = u >> y, *to++ = x >> y, *to++ = (signed char)u;
  *to++ = __umulhi(u, u), *to++ = __mul64hi(x, ~0ull << 40), *to++ = __mul24(u, x), *to++ = __brev(u);
  *to++ = __popc(u), *to++ = __clz(u), *to++ = __ffs(u), *to++ = __byte_perm(u, x, u), *to++ = abs(x);
  *to++ = __funnelshift_l(u, x, y), *to++ = min(u, 5u) + max(x, 2), *to++ = local[y % 8];
  *to++ = __float_as_int(f * f + f), *to++ = __float_as_int(fmaf(f, f, 1)), *to++ = int(f * n);
  *to++ = __float_as_int(sqrtf(fabsf(f))), *to++ = __float2int_rn(f * 1.5f), *to++ = floorf(f);
  *to++ = __double_as_longlong(pair.high / y + f), *to++ = pair.low, *to++ = __float_as_int(u);
  *to++ = __half_as_ushort(__hmul(__float2half(f), __float2half(weights[t % 4]))), *to++ = expf(f) > 2.5f;
  const unsigned lanes = t < 32 ? ~0u : 0xffff;
  *to++ = __shfl_xor_sync(lanes, x, 5), *to++ = __shfl_up_sync(lanes, x, 3, 8);
  *to++ = __ballot_sync(lanes, x > 0), *to++ = __match_any_sync(lanes, x), *to++ = __reduce_min_sync(lanes, x);
  *to++ = __syncthreads_count(x > 0), *to++ = __syncthreads_and(x > -8);
  atomicAdd(&total, u);
}
