//pass
//--local_size=128 --num_groups=1 -cl-std=CL2.0
// The value comes from the same sub-group.
kernel void swap(global int* out, local int* tile) {
  const uint t = get_local_id(0);
  tile[t] = t;
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  out[t] = tile[t - get_sub_group_local_id()];
}
