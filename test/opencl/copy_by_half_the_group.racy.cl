//xfail:BARRIER_DIVERGENCE
//--local_size=64 --num_groups=1
// Only half of the work-items reach the copy.
kernel void load(global const int* in, local int* tile, int n) {
  if (get_local_id(0) < 32) {
    event_t landed = async_work_group_copy(tile, in, 64, 0); // conflict
    wait_group_events(1, &landed);
  }
}
