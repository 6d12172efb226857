//pass
//--local_size=64 --num_groups=1 -cl-std=CL2.0
// The flags are those for the memory that the values travel through.
void sync(int* cells) { work_group_barrier(get_fence(cells)); }
kernel void mirror(global int* scratch, global int* out, local int* tile) {
  const size_t t = get_local_id(0);
  scratch[t] = t;
  sync(scratch);
  out[t] = scratch[63 - t];
}
