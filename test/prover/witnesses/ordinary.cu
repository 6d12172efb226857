// RUN: %verdicts %s
// A defect needs inputs that a caller would pass, whether they are parameters or were not followed.
int lookup();
enum Channel { Red, Green, Blue };
enum Option { None, Fast, Exact };

// defect
__global__ void unfollowed_offset(float *a, int offset) { a[threadIdx.x] += a[threadIdx.x + offset]; }
__global__ void empty_range(int *a, int n) { if (n < 1) a[0] = threadIdx.x; }
// defect: the host combines two of the enumerators
__global__ void combined(int *a, Option o) { a[3 * threadIdx.x + o] = a[3 * threadIdx.x] + 1; }

// defect: it is tested as a set of flags, is the first member of a union, or is tested by the host
enum Side { Neither, In, Out };
union Either { Channel c; int n; };
__global__ void masked(int *a, Side s) { if ((s & In) && (s & Out)) a[0] = threadIdx.x; }
__global__ void in_union(int *a, Either e) { if (e.n > 4) a[0] = threadIdx.x; }
__global__ void cast(int *a, Channel c) { a[threadIdx.x % c] = threadIdx.x; }

// verified
__global__ void enumerator(int *a, Channel c) { a[3 * threadIdx.x + c] = a[3 * threadIdx.x] + 1; }

// possible
__global__ void negative_size(int *a, int n) {
  for (int i = threadIdx.x; i < n; i += 64) a[i] = i;
  if (n < 0) a[0] = threadIdx.x;
}
__global__ void unfollowed_distance(float *out, const float *in, int n) {
  out[threadIdx.x] = in[threadIdx.x] + n;
}

Option both() { return Option(Fast | Exact); }

void run(float *f, int *a, int n, Channel c, Option o, Side s, Either e) {
  masked<<<1, 64>>>(a, s);
  in_union<<<1, 64>>>(a, e);
  if (n == 16 || n == 32)
    cast<<<1, 64>>>(a, Channel(n));
  unfollowed_offset<<<1, 64>>>(f, lookup());
  empty_range<<<1, 64>>>(a, n);
  combined<<<1, 64>>>(a, o);
  enumerator<<<1, 64>>>(a, c);
  negative_size<<<1, 64>>>(a, n);
  const int gap = lookup();
  unfollowed_distance<<<1, 64>>>(f, f + gap, gap);
}
