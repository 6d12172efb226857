#include "shared.cuh"

void other(int *a) { divide<4><<<1, 64>>>(a); }
