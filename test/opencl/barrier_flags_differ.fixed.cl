//pass
//--local_size=64 --num_groups=1
// The flags are not constant, but all work-items agree on them.
kernel void wait(int both) {
  const bool wide = both;
  barrier(CLK_LOCAL_MEM_FENCE | (wide ? CLK_GLOBAL_MEM_FENCE : 0));
}
