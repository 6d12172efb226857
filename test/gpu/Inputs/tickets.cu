//xfail:RACE
//--blockDim=32 --gridDim=48
// Each race needs one order of the tickets, which a card left to itself seldom has.
__device__ unsigned drawn;

// Block 5 has the least to do, but races only if it draws last.
__global__ void last_ticket(int *total) {
  if (threadIdx.x != 0)
    return;
  for (int i = 0; i < (blockIdx.x == 5 ? 0 : 200); ++i)
    total[64 + blockIdx.x] += i;
  if (blockIdx.x == 0)
    total[0] = 0;
  if (atomicAdd(&drawn, 1) == gridDim.x - 1 && blockIdx.x == 5)
    total[1] = total[0];
}

// Block 7 has the most to do, but races only if it is one of the first two.
__global__ void early_ticket(int *total) {
  if (threadIdx.x != 0)
    return;
  for (int i = 0; i < (blockIdx.x == 7 ? 200 : 0); ++i)
    total[64] += i;
  if (blockIdx.x == 0)
    total[0] = 0;
  if (atomicAdd(&drawn, 1) < 2 && blockIdx.x == 7)
    total[1] = total[0];
}
