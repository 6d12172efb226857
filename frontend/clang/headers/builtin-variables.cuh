// Stands in for Clang's header of `threadIdx` and its kin, whose values cannot be copied. Clang's
// runtime header defines the conversions, so the types keep their names.
#pragma once
#define __CUDA_BUILTIN_VARS_H

struct uint3;
struct dim3;

#define __GPURACE_AXIS(REGISTER, AXIS)                                                             \
  static __attribute__((device, always_inline)) unsigned __read_##AXIS() {                         \
    return __nvvm_read_ptx_sreg_##REGISTER##_##AXIS();                                             \
  }                                                                                                \
  __declspec(property(get = __read_##AXIS)) unsigned AXIS;
#define __GPURACE_VARIABLE(NAME, REGISTER)                                                         \
  struct __cuda_builtin_##NAME##_t {                                                               \
    __GPURACE_AXIS(REGISTER, x)                                                                    \
    __GPURACE_AXIS(REGISTER, y)                                                                    \
    __GPURACE_AXIS(REGISTER, z)                                                                    \
    __attribute__((device)) operator dim3() const;                                                 \
    __attribute__((device)) operator uint3() const;                                                \
  };                                                                                               \
  extern const __attribute__((device, weak)) __cuda_builtin_##NAME##_t NAME;
__GPURACE_VARIABLE(threadIdx, tid)
__GPURACE_VARIABLE(blockIdx, ctaid)
__GPURACE_VARIABLE(blockDim, ntid)
__GPURACE_VARIABLE(gridDim, nctaid)

__attribute__((device)) const int warpSize = 32;
