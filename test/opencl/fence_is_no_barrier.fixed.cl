//pass
//--local_size=64 --num_groups=1
// The barrier waits for the stores.
kernel void mirror(global int* out, local int* tile) {
  const size_t t = get_local_id(0);
  tile[t] = t;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[t] = tile[63 - t];
}
