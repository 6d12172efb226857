//xfail:RACE
//--local_size=128 --num_groups=1
// A block of pairs is twice as long as the sub-group.
kernel void fill(global uint* out) {
  global uint* block = out + get_sub_group_id() * get_max_sub_group_size();
  intel_sub_group_block_write2(block, (uint2)(get_local_id(0))); // conflict
}
