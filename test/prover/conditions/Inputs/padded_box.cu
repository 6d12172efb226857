// Right when the pitches cover the box. A block takes as many short rows as fit in it.
struct Box { int nx, ny, nz, pitchX, pitchY; float2 *cell; };
__global__ void damp(Box b) {
  int t = threadIdx.x, rows = max((int)blockDim.x / b.nx, 1);
  int row = t / b.nx;
  int x = blockIdx.x * blockDim.x + (t - row * b.nx), y = blockIdx.y * rows + row, z = blockIdx.z;
  if (row < rows && x < b.nx && y < b.ny) b.cell[(z * b.pitchY + y) * b.pitchX + x].x *= 0.5f;
}
