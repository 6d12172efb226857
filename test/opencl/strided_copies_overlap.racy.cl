//xfail:RACE
//--local_size=64 --num_groups=2
// The second work-group scatters onto the even cells of the first.
kernel void scatter(global int* out, local int* tile) {
  tile[get_local_id(0)] = get_global_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  global int* first = out + 2 * get_group_id(0);
  event_t sent = async_work_group_strided_copy(first, tile, 64, 2, 0); // conflict
  wait_group_events(1, &sent);
}
