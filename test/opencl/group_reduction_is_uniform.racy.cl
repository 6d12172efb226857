//xfail:BARRIER_DIVERGENCE
//--local_size=64 --num_groups=1 -cl-std=CL2.0
// A scan differs between work-items, so only some reach the barrier.
kernel void maybe_wait(global const int* in) {
  if (work_group_scan_inclusive_add(in[get_local_id(0)] & 1) > 0)
    barrier(CLK_LOCAL_MEM_FENCE); // conflict
}
