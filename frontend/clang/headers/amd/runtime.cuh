// Where HIP's runtime API differs from CUDA's by more than a name.
#pragma once

struct hipDeviceArch_t {
  unsigned hasGlobalInt32Atomics : 1, hasGlobalFloatAtomicExch : 1, hasSharedInt32Atomics : 1,
      hasSharedFloatAtomicExch : 1, hasFloatAtomicAdd : 1, hasGlobalInt64Atomics : 1,
      hasSharedInt64Atomics : 1, hasDoubles : 1, hasWarpVote : 1, hasWarpBallot : 1,
      hasWarpShuffle : 1, hasFunnelShift : 1, hasThreadFenceSystem : 1, hasSyncThreadsExt : 1,
      hasSurfaceFuncs : 1, has3dGrid : 1, hasDynamicParallelism : 1;
};

/// CUDA's fields stay at the offsets that card.cuh gives.
struct hipDeviceProp_t : cudaDeviceProp {
  char gcnArchName[256];
  size_t maxSharedMemoryPerMultiProcessor;
  hipDeviceArch_t arch;
  unsigned *hdpMemFlushCntl, *hdpRegFlushCntl;
  int clockInstructionRate, isLargeBar, asicRevision, cooperativeMultiDeviceUnmatchedFunc,
      cooperativeMultiDeviceUnmatchedGridDim, cooperativeMultiDeviceUnmatchedBlockDim,
      cooperativeMultiDeviceUnmatchedSharedMem;
#if CUDA_VERSION >= 13000
  int clockRate, memoryClockRate, computeMode, deviceOverlap, kernelExecTimeoutEnabled,
      maxTexture1DLinear, singleToDoublePrecisionPerfRatio, cooperativeMultiDeviceLaunch;
#endif
};

struct hipPointerAttribute_t : cudaPointerAttributes {
  int isManaged;
  unsigned allocationFlags;
};
extern "C" int __gpurace_any_int();
inline hipError_t hipPointerGetAttributes(hipPointerAttribute_t *out, const void *pointer) {
  out->isManaged = __gpurace_any_int();
  out->allocationFlags = __gpurace_any_int();
  return cudaPointerGetAttributes(out, pointer);
}

// Values that CUDA lacks. The enumerators take numbers that it does not use.
#define hipDeviceAttributeAsicRevision cudaDeviceAttr(200)
#define hipDeviceAttributeCanUseStreamWaitValue cudaDeviceAttr(201)
#define hipDeviceAttributeClockInstructionRate cudaDeviceAttr(202)
#define hipDeviceAttributeFineGrainSupport cudaDeviceAttr(203)
#define hipDeviceAttributeImageSupport cudaDeviceAttr(204)
#define hipDeviceAttributeIsLargeBar cudaDeviceAttr(205)
#define hipDeviceAttributePhysicalMultiProcessorCount cudaDeviceAttr(206)
#define hipDeviceAttributeTotalGlobalMem cudaDeviceAttr(207)
#define hipDeviceAttributeVirtualMemoryManagementSupported cudaDeviceAttr(208)
#define hipDeviceAttributeWallClockRate cudaDeviceAttr(209)
#define hipErrorContextAlreadyCurrent cudaError_t(202)
#define hipErrorRuntimeMemory cudaError_t(1052)
#define hipErrorRuntimeOther cudaError_t(1053)
#define hipErrorTbd cudaError_t(1054)
#define hipMemAdviseSetCoarseGrain cudaMemoryAdvise(100)
#define hipMemAdviseUnsetCoarseGrain cudaMemoryAdvise(101)
#define hipMemoryTypeArray cudaMemoryType(10)
#define hipMemoryTypeUnified cudaMemoryType(11)
#define hipHostMallocNumaUser 0x20000000
#define hipHostMallocCoherent 0x40000000
#define hipHostMallocNonCoherent 0x80000000
#define hipEventDisableSystemFence 0x20000000
#define hipEventReleaseToDevice 0x40000000
#define hipEventReleaseToSystem 0x80000000
#define hipDeviceMallocDefault 0
#define hipDeviceMallocFinegrained 1
#define hipMallocSignalMemory 2
#define hipDeviceMallocUncached 3
#define hipDeviceMallocContiguous 4
#define hipExtHostRegisterCoarseGrained 8
#define hipExtAnyOrderLaunch 1

// HIP has default arguments here.
extern "C" cudaError_t cudaLaunchKernel(const void *, dim3, dim3, void **, size_t = 0,
                                        cudaStream_t = 0);

template <class T> hipError_t hipExtMallocWithFlags(T **out, size_t bytes, unsigned) {
  return cudaMalloc(out, bytes);
}
inline hipError_t hipMemcpyWithStream(void *to, const void *from, size_t bytes, hipMemcpyKind kind,
                                      hipStream_t) {
  return cudaMemcpy(to, from, bytes, kind);
}
inline hipError_t hipExtLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                     size_t bytes, hipStream_t stream, hipEvent_t, hipEvent_t,
                                     int) {
  return cudaLaunchKernel(kernel, grid, block, arguments, bytes, stream);
}

extern "C" {
hipError_t hipGraphExecUpdate(hipGraphExec_t, hipGraph_t, hipGraphNode_t *,
                              hipGraphExecUpdateResult *);
hipError_t hipExtGetLastError();
hipError_t hipExtGetLinkTypeAndHopCount(int, int, uint32_t *, uint32_t *);
hipError_t hipExtStreamCreateWithCUMask(hipStream_t *, uint32_t, const uint32_t *);
hipError_t hipExtStreamGetCUMask(hipStream_t, uint32_t, uint32_t *);
hipError_t hipMemPtrGetInfo(void *, size_t *);
hipError_t hipProfilerStart(), hipProfilerStop();
int hipGetStreamDeviceId(hipStream_t);
const char *hipKernelNameRefByPtr(const void *, hipStream_t);
}
