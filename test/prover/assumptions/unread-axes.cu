// RUN: %verdicts %s
// An axis is taken as 1 only where no code in sight sets it.
#define CELL a[blockIdx.x * blockDim.x + threadIdx.x]

// verified: the caller's `dim3` is only passed on.
__global__ void passed_on(int *a) { CELL += 1; }
__global__ void by_reference(int *a) { CELL += 1; }
__global__ void partly_read(int *a, int n) { CELL += 1; }

// defect: the host sets an axis that the kernel ignores.
__global__ void three_sizes(int *a) { CELL += 1; }
__global__ void three_fields(int *a) { CELL += 1; }
__global__ void in_the_block(int *a) { CELL += 1; }
__global__ void through_a_getter(int *a) { CELL += 1; }
__global__ void assigned(int *a) { CELL += 1; }

struct Shape {
  unsigned tokens, heads, batch;
};

void a(int *p, dim3 grid, dim3 block) { passed_on<<<grid, block>>>(p); }
void b(int *p, const dim3 &grid) { by_reference<<<grid, 64>>>(p); }
void c(int *p, int x, int y, int z) { three_sizes<<<dim3(x, y, z), 64>>>(p); }
void d(int *p, Shape s) { three_fields<<<dim3(s.tokens, s.heads, s.batch), 64>>>(p); }
void e(int *p, int x, int y, int z) { in_the_block<<<4, dim3(x, y, z)>>>(p); }
void g(int *p, dim3 grid, dim3 block) { partly_read<<<grid, block>>>(p, block.x + 2); }
static unsigned get(const unsigned *sizes, int i) { return sizes[i]; }
void h(int *p, const unsigned *s) { through_a_getter<<<dim3(get(s, 0), get(s, 1), get(s, 2)), 64>>>(p); }
void f(int *p, dim3 grid, unsigned batch) {
  grid.z = batch;
  assigned<<<grid, 64>>>(p);
}
