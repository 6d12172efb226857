//pass
//--local_size=64 --num_groups=1 -cl-std=CL2.0
// Only those that are counted write.
kernel void compact(global const int* in, global int* out) {
  const int t = get_local_id(0), keeps = in[t] > 0;
  const int position = work_group_scan_exclusive_add(keeps);
  if (keeps)
    out[position] = t;
}
