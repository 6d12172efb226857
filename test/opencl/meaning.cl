// RUN: %verdicts %s --local_size=64 --num_groups=1 --sub_group_size=32 -cl-std=CL2.0
#define BOTH (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define T ((uint)get_local_id(0))

// defect: unlike a warp's lanes, a sub-group must meet at one call
kernel void two_barriers(void) {
  if (T & 1)
    sub_group_barrier(BOTH);
  else
    sub_group_barrier(BOTH);
}
kernel void two_reductions(global int *out) {
  out[T] = T & 1 ? sub_group_reduce_add(1) : sub_group_reduce_add(2);
}

// defect: a broadcast is no shuffle
kernel void own_id_in_group(global int *out) { out[work_group_broadcast(T, T)] = T; }
kernel void own_id_in_sub_group(global int *out) { out[sub_group_broadcast(T, T % 32)] = T; }

// verified
kernel void one_id(global int *out) { out[sub_group_broadcast(T, 0) + T % 32] = T; }

// verified: a kernel calls another as it does any function
kernel void inner(global int *out) { out[T % 64] += 1; }
kernel void outer(global int *out) { inner(out); }

// defect: a buffer's image may be this wide
kernel void far_pixel(write_only image1d_buffer_t image) { write_imagei(image, 300000000, (int4)T); }

// verified: code for any vendor
kernel void vendors(global uint *out) {
  uint value = T;
#ifdef cl_amd_media_ops2
  value = amd_bfe(value, 1u, 3u);
#endif
  asm("prmt.b32 %0, %0, 0, 0x0123;" : "+r"(value));
  out[T] = value;
}
