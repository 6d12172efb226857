//xfail:RACE
//--local_size=64 --num_groups=4
// Every work-item has the id 0 in a dimension above 2.
kernel void fill(global int* out) {
  out[get_global_id(3)] = get_local_id(0); // conflict
}
