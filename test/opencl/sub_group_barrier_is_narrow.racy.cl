//xfail:RACE
//--local_size=128 --num_groups=1 -cl-std=CL2.0
// The value comes from another sub-group, at any size up to 64.
kernel void swap(global int* out, local int* tile) {
  const uint t = get_local_id(0);
  tile[t] = t; // conflict
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  out[t] = tile[t ^ 64]; // conflict
}
