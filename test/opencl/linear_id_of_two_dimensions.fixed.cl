//pass
//--local_size=[8,8] --num_groups=[2,2] -cl-std=CL2.0
// The global linear id is unique in the launch.
kernel void fill(global int* out) {
  out[get_global_linear_id()] = get_group_id(0);
}
