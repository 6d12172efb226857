// Each block packs 512 numbers into 256 bytes and 16 scales. Callers pass a pitch that covers the row, in whole blocks.
__global__ void pack(const float* in, unsigned char* codes, short* scales, int first, int pitch) {
  int t = threadIdx.x, at = first + blockIdx.y * pitch + blockIdx.x * 512;
  if (t < 16) reinterpret_cast<int4*>(codes + at / 2)[t] = make_int4(in[at + t], 0, 0, 0);
  if (t < 2) reinterpret_cast<int4*>(scales + at / 32)[t] = make_int4(in[at + t], 0, 0, 0);
}

void run(const float* in, unsigned char* codes, short* scales, int first, int pitch, int width, int rows) {
  pack<<<dim3(width / 512, rows), 256>>>(in, codes, scales, first, pitch);
}
