//pass
//--blockDim=8,8
// No width makes one row of a surface run into the next.
__global__ void kernel(cudaSurfaceObject_t image) {
  unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  surf2Dwrite(float(x), image, x * 4, y);
}

__global__ void layers(cudaSurfaceObject_t image) {
  unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  surf3Dwrite(float(x), image, x * 4, y, blockIdx.z);
}
