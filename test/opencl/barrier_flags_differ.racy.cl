//xfail:BARRIER_DIVERGENCE
//--local_size=64 --num_groups=1
// The work-items pass different flags to one barrier.
kernel void wait(int both) {
  const bool wide = get_local_id(0) < 32;
  barrier(CLK_LOCAL_MEM_FENCE | (wide ? CLK_GLOBAL_MEM_FENCE : 0)); // conflict
}
