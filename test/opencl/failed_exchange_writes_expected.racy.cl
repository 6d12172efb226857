//xfail:RACE
//--local_size=64 --num_groups=1 -cl-std=CL2.0
// Each compare-exchange that fails writes to the one expected value.
kernel void claim(global atomic_int* owner, global int* expected) {
  const int t = get_local_id(0);
  atomic_compare_exchange_strong(owner, expected, t + 1); // conflict
}
