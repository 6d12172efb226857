// Reverses each work-group's part of an array. The barrier names the wrong memory.
kernel void reverse(global float *data, local float *tile) {
  const size_t t = get_local_id(0);

  tile[t] = data[get_global_id(0)];
  barrier(CLK_GLOBAL_MEM_FENCE);
  data[get_global_id(0)] = tile[get_local_size(0) - 1 - t];
}
