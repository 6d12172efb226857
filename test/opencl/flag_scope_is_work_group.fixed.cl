//pass
//--local_size=1 --num_groups=2 -cl-std=CL2.0
// The flag's scope is the device.
#define SCOPE memory_scope_device
kernel void pass(global int* data, global atomic_int* flag, global int* out) {
  if (get_group_id(0) == 0) {
    *data = 42;
    atomic_store_explicit(flag, 1, memory_order_release, SCOPE);
  } else {
    while (atomic_load_explicit(flag, memory_order_acquire, SCOPE) != 1) {}
    *out = *data;
  }
}
