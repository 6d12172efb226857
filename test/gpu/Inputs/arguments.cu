//xfail:RACE
//--blockDim=[8,2] --gridDim=2
// The race needs every way in which a host can pass something.
struct Job {
  char kind;
  int **rows;
  short step;
};
__constant__ int limit;
__device__ int bias[2];

__global__ void gather(char mode, Job job, double scale, long long size) {
  extern __shared__ int slots[];
  if (mode != 3 || job.kind != 5 || job.step != 7 || size != 0x1122334455 || limit != 9 || bias[1] != 11)
    return;
  slots[threadIdx.x + 8 * threadIdx.y] = threadIdx.x;
  if (job.rows[1][2] == 13)
    job.rows[1][3 + blockIdx.x] = threadIdx.x * 1000 + threadIdx.y;
}
