// A fetch is no access, so the link between the texture and the output becomes a condition.
// RUN: gpurace %s | FileCheck %s
// CHECK: only if 'in' and 'out' are different buffers
__global__ void shift(cudaTextureObject_t in, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = tex1Dfetch<float>(in, i + 1); // conflict
}

int main() {
  float *a, *b;
  cudaMalloc(&a, 8192);
  cudaMalloc(&b, 8192);
  cudaResourceDesc res = {};
  res.resType = cudaResourceTypeLinear;
  res.res.linear.devPtr = a;
  res.res.linear.desc = cudaCreateChannelDesc<float>();
  res.res.linear.sizeInBytes = 8192;
  cudaTextureDesc how = {};
  cudaTextureObject_t tex;
  cudaCreateTextureObject(&tex, &res, &how, nullptr);
  shift<<<4, 256>>>(tex, a);
}
