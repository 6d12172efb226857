//pass
//--local_size=64 --num_groups=4
// A dimension above 2 has the size 1 and the id 0.
kernel void fill(global int* out) {
  out[get_global_id(0) * get_global_size(3) + get_local_id(3)] = get_local_id(0);
}
