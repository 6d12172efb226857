//pass
//--local_size=64 --num_groups=1 -cl-std=CL2.0
// A barrier follows the initialisation.
kernel void count(local atomic_int* total) {
  if (get_local_id(0) == 0)
    atomic_init(total, 0);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_fetch_add_explicit(total, 1, memory_order_relaxed, memory_scope_work_group);
}
