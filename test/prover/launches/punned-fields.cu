// The host's value of one field says nothing of a wider load that starts there.
// RUN: %exits 1 gpurace %s -v | FileCheck %s

struct Halves {
  short low, high;
};
union Cell {
  char small;
  int whole;
};

// CHECK-DAG: verified: 'byField'
__global__ void byField(int *out, Halves h) {
  if (h.low > 1)
    out[0] = threadIdx.x;
}

// CHECK-DAG: verdict on 'bothFields' is 'defect'
__global__ void bothFields(int *out, Halves h) {
  if (*reinterpret_cast<int *>(&h) > 1)
    out[0] = threadIdx.x;
}

// CHECK-DAG: verdict on 'widerMember' is 'defect'
__global__ void widerMember(int *out, Cell c) {
  if (c.whole > 256)
    out[0] = threadIdx.x;
}

void run(int *out) {
  byField<<<1, 64>>>(out, {1, 1});
  bothFields<<<1, 64>>>(out, {1, 1});
  Cell c;
  c.whole = 1000;
  widerMember<<<1, 64>>>(out, c);
}
