// RUN: %verdicts %s --local_size=64 --num_groups=4
typedef struct {
  int neighbours;
  long first;
} Box;

// conditional: the start of a segment is narrowed to an int
kernel void boxes(global const Box *box, global float *force) {
  const int first = box[get_group_id(0)].first;
  force[first + get_local_id(0)] += 1;
}

// conditional
kernel void starts(global const long *start, global uint *out) {
  const int first = start[get_group_id(0)];
  out[first + (uint)get_local_id(0)] = get_global_id(0);
}

// possible: only an earlier kernel's sums leave room for each digit's keys
kernel void scatter(global const uint *keys, global const uint *sums, global uint *out) {
  local uint start[4], taken[64];
  const uint t = get_local_id(0);
  if (t < 4)
    start[t] = sums[t * get_num_groups(0) + get_group_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint key = keys[get_global_id(0)];
  taken[t] = 0;
  for (uint earlier = 0; earlier < t; ++earlier)
    taken[t] += (keys[get_global_id(0) - t + earlier] & 3) == (key & 3);
  out[start[key & 3] + taken[t]] = key;
}
