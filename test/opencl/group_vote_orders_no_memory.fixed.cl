//pass
//--local_size=64 --num_groups=1 -cl-std=CL2.0
// A barrier orders the tile.
kernel void mirror(global int* out, local int* tile) {
  const size_t t = get_local_id(0);
  tile[t] = t;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (work_group_any(t == 0))
    out[t] = tile[63 - t];
}
