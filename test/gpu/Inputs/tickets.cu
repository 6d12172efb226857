//xfail:RACE
//--blockDim=32 --gridDim=48
// Each race needs one block to draw one ticket, which a card left to itself seldom arranges.
__device__ unsigned drawn;

// The race is between block 0 and the highest block, if that draws the last ticket.
__global__ void last_is_the_highest(int *total) {
  if (threadIdx.x != 0)
    return;
  // The highest block has the least to do, and so comes first on a card.
  for (unsigned i = blockIdx.x; i < gridDim.x - 1; ++i)
    total[64 + blockIdx.x] += i;
  if (blockIdx.x == 0)
    total[0] = 0;
  if (atomicAdd(&drawn, 1) == gridDim.x - 1 && blockIdx.x == gridDim.x - 1)
    total[0] += 1;
}

// The slots collide only where a block's ticket is its index.
__global__ void ticket_meets_index(int *out) {
  if (threadIdx.x != 0)
    return;
  const unsigned ticket = atomicAdd(&drawn, 1);
  if (ticket == blockIdx.x && (ticket == 20 || ticket == 30))
    out[0] = ticket;
}
