//xfail:RACE
//--local_size=64 --num_groups=1 -cl-std=CL2.0
// A work-item that keeps nothing has the position of the next.
kernel void compact(global const int* in, global int* out) {
  const int t = get_local_id(0), keeps = in[t] > 0;
  const int position = work_group_scan_exclusive_add(keeps);
  out[position] = t; // conflict
}
