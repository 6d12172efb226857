//pass
//--local_size=64 --num_groups=2
// One work-group takes the even cells, and the other the odd ones.
kernel void scatter(global int* out, local int* tile) {
  tile[get_local_id(0)] = get_global_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  global int* first = out + get_group_id(0);
  event_t sent = async_work_group_strided_copy(first, tile, 64, 2, 0);
  wait_group_events(1, &sent);
}
