//xfail:RACE
//--local_size=128 --num_groups=1 -cl-std=CL3.0
// The fences name local memory, and the value travels through global memory.
#define FLAGS CLK_LOCAL_MEM_FENCE
kernel void pass(global int* data, global int* out) {
  local atomic_int flag;
  if (get_local_id(0) == 0)
    atomic_init(&flag, 0);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) {
    *data = 42; // conflict
    atomic_work_item_fence(FLAGS, memory_order_release, memory_scope_work_group);
    atomic_store_explicit(&flag, 1, memory_order_relaxed, memory_scope_work_group);
  } else if (get_local_id(0) == 127) {
    while (atomic_load_explicit(&flag, memory_order_relaxed, memory_scope_work_group) != 1) {}
    atomic_work_item_fence(FLAGS, memory_order_acquire, memory_scope_work_group);
    *out = *data; // conflict
  }
}
