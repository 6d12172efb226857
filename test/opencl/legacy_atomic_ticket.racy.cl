//xfail:RACE
//--local_size=64 --num_groups=4
// Adding 0 gives all work-items one ticket.
kernel void append(global uint* count, global int* out) {
  out[atomic_add(count, 0)] = get_global_id(0); // conflict
}
