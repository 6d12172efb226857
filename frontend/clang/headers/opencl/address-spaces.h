// Which memory a generic pointer leads to.
#pragma once

#ifdef __opencl_c_generic_address_space
#define __GPURACE_TO_SPACE(SPACE, NUMBER)                                                          \
  __GPURACE_BUILTIN SPACE void *__gpurace_to_##SPACE(const volatile void *pointer) {               \
    return __gpurace_in_space(__gpurace_flat(pointer), NUMBER) ? (SPACE void *)pointer : 0;        \
  }
__GPURACE_TO_SPACE(global, 0)
__GPURACE_TO_SPACE(local, 1)
__GPURACE_TO_SPACE(private, 3)

// Clang's own built-in gives the type. The call that it would emit is not one that the parser
// sees, so a definition in a precompiled header would not be loaded for it.
#define to_global(...) ((__typeof__(to_global(__VA_ARGS__)))__gpurace_to_global(__VA_ARGS__))
#define to_local(...) ((__typeof__(to_local(__VA_ARGS__)))__gpurace_to_local(__VA_ARGS__))
#define to_private(...) ((__typeof__(to_private(__VA_ARGS__)))__gpurace_to_private(__VA_ARGS__))

// Private memory needs no fence, so a kernel cannot count on any flag for it.
__GPURACE_BUILTIN cl_mem_fence_flags get_fence(const void *pointer) {
  return __gpurace_in_space(__gpurace_flat(pointer), 0)   ? CLK_GLOBAL_MEM_FENCE
         : __gpurace_in_space(__gpurace_flat(pointer), 1) ? CLK_LOCAL_MEM_FENCE
                                                          : 0;
}
#endif
