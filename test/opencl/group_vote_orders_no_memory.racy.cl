//xfail:RACE
//--local_size=64 --num_groups=1 -cl-std=CL2.0
// A vote makes the work-items meet, but orders no memory.
kernel void mirror(global int* out, local int* tile) {
  const size_t t = get_local_id(0);
  tile[t] = t; // conflict
  if (work_group_any(t == 0))
    out[t] = tile[63 - t]; // conflict
}
