//xfail:RACE
//--local_size=1 --num_groups=2 -cl-std=CL2.0
// The flag's scope does not reach the other work-group.
#define SCOPE memory_scope_work_group
kernel void pass(global int* data, global atomic_int* flag, global int* out) {
  if (get_group_id(0) == 0) {
    *data = 42; // conflict
    atomic_store_explicit(flag, 1, memory_order_release, SCOPE);
  } else {
    while (atomic_load_explicit(flag, memory_order_acquire, SCOPE) != 1) {}
    *out = *data; // conflict
  }
}
