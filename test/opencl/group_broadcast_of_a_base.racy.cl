//xfail:RACE
//--local_size=64 --num_groups=4 -cl-std=CL2.0
// All work-groups get the same base.
kernel void fill(global int* out) {
  const int base = work_group_broadcast((int)get_local_id(0), 0);
  out[base + get_local_id(0)] = get_group_id(0); // conflict
}
