//pass
//--local_size=64 --num_groups=1
// All work-items reach the copy, or none.
kernel void load(global const int* in, local int* tile, int n) {
  if (n < 32) {
    event_t landed = async_work_group_copy(tile, in, 64, 0);
    wait_group_events(1, &landed);
  }
}
