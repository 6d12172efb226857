//pass
//--local_size=64 --num_groups=1 -cl-std=CL2.0
// Each work-item has its own expected value.
kernel void claim(global atomic_int* owner, global int* expected) {
  const int t = get_local_id(0);
  atomic_compare_exchange_strong(owner, expected + t, t + 1);
}
