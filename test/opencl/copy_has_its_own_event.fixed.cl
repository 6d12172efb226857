//pass
//--local_size=64 --num_groups=1
// The second copy joins the first one's event.
kernel void add(global const float4* in, global float4* out, local float4* a, local float4* b) {
  event_t first = async_work_group_copy(a, in, 64, 0);
  async_work_group_copy(b, in + 64, 64, first);
  wait_group_events(1, &first);
  const size_t t = get_local_id(0);
  out[t] = a[t] + b[t];
}
