//pass
//--local_size=64 --num_groups=4
// Each work-item draws its own ticket, in any work-group.
kernel void append(global uint* count, global int* out) {
  out[atomic_inc(count)] = get_global_id(0);
}
