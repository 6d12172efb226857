//xfail:RACE
//--local_size=[8,8] --num_groups=[2,2] -cl-std=CL2.0
// The local linear id repeats in each work-group.
kernel void fill(global int* out) {
  out[get_local_linear_id()] = get_group_id(0); // conflict
}
