//xfail:RACE
//--local_size=64 --num_groups=4 -cl-std=CL2.0
// The pointer leads to global memory, where the local id repeats.
size_t slot(int* cells) { return to_global(cells) ? get_local_id(0) : get_global_id(0); }
kernel void fill(global int* out) {
  out[slot(out)] = get_group_id(0); // conflict
}
