//pass
//--local_size=64 --num_groups=1 -cl-std=CL2.0
// All work-items get the same reduction.
kernel void maybe_wait(global const int* in) {
  if (work_group_reduce_add(in[get_local_id(0)] & 1) > 0)
    barrier(CLK_LOCAL_MEM_FENCE);
}
