// HIP's forms of the driver API. They take and give the runtime's types, so a macro will not do. A
// label gives each the symbol of its twin in CUDA, by which the host analysis knows it.
#pragma once

typedef void *hipDeviceptr_t;
typedef int hipDevice_t;
typedef CUcontext hipCtx_t;
typedef CUmodule hipModule_t;
typedef CUfunction hipFunction_t;
typedef CUjit_option hipJitOption;
typedef CUfunction_attribute hipFunction_attribute;

#define HIP_LAUNCH_PARAM_BUFFER_POINTER CU_LAUNCH_PARAM_BUFFER_POINTER
#define HIP_LAUNCH_PARAM_BUFFER_SIZE CU_LAUNCH_PARAM_BUFFER_SIZE
#define HIP_LAUNCH_PARAM_END CU_LAUNCH_PARAM_END
#define HIP_FUNC_ATTRIBUTE_BINARY_VERSION CU_FUNC_ATTRIBUTE_BINARY_VERSION
#define HIP_FUNC_ATTRIBUTE_CACHE_MODE_CA CU_FUNC_ATTRIBUTE_CACHE_MODE_CA
#define HIP_FUNC_ATTRIBUTE_CONST_SIZE_BYTES CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES
#define HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES
#define HIP_FUNC_ATTRIBUTE_MAX CU_FUNC_ATTRIBUTE_MAX
#define HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES                                           \
  CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
#define HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK
#define HIP_FUNC_ATTRIBUTE_NUM_REGS CU_FUNC_ATTRIBUTE_NUM_REGS
#define HIP_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT                                        \
  CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT
#define HIP_FUNC_ATTRIBUTE_PTX_VERSION CU_FUNC_ATTRIBUTE_PTX_VERSION
#define HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES
#define hipStreamWaitValueAnd CU_STREAM_WAIT_VALUE_AND
#define hipStreamWaitValueEq CU_STREAM_WAIT_VALUE_EQ
#define hipStreamWaitValueGte CU_STREAM_WAIT_VALUE_GEQ
#define hipStreamWaitValueNor CU_STREAM_WAIT_VALUE_NOR

#define __GPURACE_DRIVER(NAME, ...)                                                                \
  extern "C" hipError_t hip##NAME(__VA_ARGS__) __asm__("cu" #NAME);
__GPURACE_DRIVER(Init, unsigned)
__GPURACE_DRIVER(DeviceGet, hipDevice_t *, int)
__GPURACE_DRIVER(DeviceGetName, char *, int, hipDevice_t)
__GPURACE_DRIVER(DeviceGetUuid, hipUUID *, hipDevice_t)
__GPURACE_DRIVER(DeviceTotalMem, size_t *, hipDevice_t)
__GPURACE_DRIVER(DeviceComputeCapability, int *, int *, hipDevice_t)
__GPURACE_DRIVER(DevicePrimaryCtxRetain, hipCtx_t *, hipDevice_t)
__GPURACE_DRIVER(DevicePrimaryCtxRelease, hipDevice_t)
__GPURACE_DRIVER(DevicePrimaryCtxReset, hipDevice_t)
__GPURACE_DRIVER(DevicePrimaryCtxSetFlags, hipDevice_t, unsigned)
__GPURACE_DRIVER(DevicePrimaryCtxGetState, hipDevice_t, unsigned *, int *)
__GPURACE_DRIVER(CtxCreate, hipCtx_t *, unsigned, hipDevice_t)
__GPURACE_DRIVER(CtxDestroy, hipCtx_t)
__GPURACE_DRIVER(CtxGetCurrent, hipCtx_t *)
__GPURACE_DRIVER(CtxSetCurrent, hipCtx_t)
__GPURACE_DRIVER(CtxPushCurrent, hipCtx_t)
__GPURACE_DRIVER(CtxPopCurrent, hipCtx_t *)
__GPURACE_DRIVER(CtxGetDevice, hipDevice_t *)
__GPURACE_DRIVER(CtxSynchronize, void)
__GPURACE_DRIVER(ModuleLoad, hipModule_t *, const char *)
__GPURACE_DRIVER(ModuleLoadData, hipModule_t *, const void *)
__GPURACE_DRIVER(ModuleLoadDataEx, hipModule_t *, const void *, unsigned, hipJitOption *, void **)
__GPURACE_DRIVER(ModuleUnload, hipModule_t)
__GPURACE_DRIVER(ModuleGetFunction, hipFunction_t *, hipModule_t, const char *)
__GPURACE_DRIVER(ModuleGetGlobal, hipDeviceptr_t *, size_t *, hipModule_t, const char *)
__GPURACE_DRIVER(FuncGetAttribute, int *, hipFunction_attribute, hipFunction_t)
__GPURACE_DRIVER(MemAllocPitch, hipDeviceptr_t *, size_t *, size_t, size_t, unsigned)
__GPURACE_DRIVER(MemGetAddressRange, hipDeviceptr_t *, size_t *, hipDeviceptr_t)
__GPURACE_DRIVER(MemcpyHtoD, hipDeviceptr_t, const void *, size_t)
__GPURACE_DRIVER(MemcpyDtoH, void *, hipDeviceptr_t, size_t)
__GPURACE_DRIVER(MemcpyDtoD, hipDeviceptr_t, hipDeviceptr_t, size_t)
__GPURACE_DRIVER(MemcpyHtoDAsync, hipDeviceptr_t, const void *, size_t, hipStream_t)
__GPURACE_DRIVER(MemcpyDtoHAsync, void *, hipDeviceptr_t, size_t, hipStream_t)
__GPURACE_DRIVER(MemcpyDtoDAsync, hipDeviceptr_t, hipDeviceptr_t, size_t, hipStream_t)
__GPURACE_DRIVER(MemsetD8, hipDeviceptr_t, unsigned char, size_t)
__GPURACE_DRIVER(MemsetD16, hipDeviceptr_t, unsigned short, size_t)
__GPURACE_DRIVER(MemsetD32, hipDeviceptr_t, int, size_t)
__GPURACE_DRIVER(MemsetD8Async, hipDeviceptr_t, unsigned char, size_t, hipStream_t = 0)
__GPURACE_DRIVER(MemsetD16Async, hipDeviceptr_t, unsigned short, size_t, hipStream_t = 0)
__GPURACE_DRIVER(MemsetD32Async, hipDeviceptr_t, int, size_t, hipStream_t = 0)
__GPURACE_DRIVER(StreamWriteValue32, hipStream_t, void *, uint32_t, unsigned)
__GPURACE_DRIVER(StreamWriteValue64, hipStream_t, void *, uint64_t, unsigned)

extern "C" {
hipError_t hipModuleLaunchKernel(hipFunction_t, unsigned, unsigned, unsigned, unsigned, unsigned,
                                 unsigned, unsigned, hipStream_t, void **, void **)
    __asm__("cuLaunchKernel");
hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t, unsigned, unsigned, unsigned, unsigned,
                                            unsigned, unsigned, unsigned, hipStream_t, void **)
    __asm__("cuLaunchCooperativeKernel");

// These have no twin with the same arguments. The first counts its grid in threads.
hipError_t hipExtModuleLaunchKernel(hipFunction_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t,
                                    uint32_t, size_t, hipStream_t, void **, void **, hipEvent_t = 0,
                                    hipEvent_t = 0, uint32_t = 0);
hipError_t hipModuleOccupancyMaxPotentialBlockSize(int *, int *, hipFunction_t, size_t, int);
hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int *, hipFunction_t, int, size_t);
hipError_t hipStreamWaitValue32(hipStream_t, void *, uint32_t, unsigned, uint32_t = ~0u);
hipError_t hipStreamWaitValue64(hipStream_t, void *, uint64_t, unsigned, uint64_t = ~0ul);
hipError_t hipDrvGetErrorName(hipError_t, const char **);
hipError_t hipDrvGetErrorString(hipError_t, const char **);
const char *hipKernelNameRef(hipFunction_t);
}
