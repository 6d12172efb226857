//pass
//--local_size=64 --num_groups=4 -cl-std=CL2.0
// The pointer does not lead to local memory, so the global id is used.
size_t slot(int* cells) { return to_local(cells) ? get_local_id(0) : get_global_id(0); }
kernel void fill(global int* out) {
  out[slot(out)] = get_group_id(0);
}
