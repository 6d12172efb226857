// Right for every tensor whose rows do not overlap. The condition must hold for the contiguous one.
struct Args { float *out; int batch, channels, len; unsigned s_batch, s_chan; };

__global__ void fill_rows(Args a) {
  float *row = a.out + blockIdx.x * a.s_batch + blockIdx.y * a.s_chan;
  for (int done = 0; done < a.len; done += 128) {
    if ((int)threadIdx.x < a.len - done) row[threadIdx.x] = blockIdx.x + blockIdx.y;
    row += 128;
  }
}

void run(Args &a) { fill_rows<<<dim3(a.batch, a.channels), 128>>>(a); }
