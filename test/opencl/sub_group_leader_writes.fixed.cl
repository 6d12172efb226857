//pass
//--local_size=128 --num_groups=1 -cl-std=CL3.0
// Each sub-group has its own cell.
kernel void sums(global const int* in, global int* out) {
  const int sum = sub_group_reduce_add(in[get_local_id(0)]);
  if (get_sub_group_local_id() == 0)
    out[get_sub_group_id()] = sum;
}
