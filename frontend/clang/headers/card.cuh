// What the properties of a real card can be, from the Programming Guide's table of compute
// capabilities. A row has a field's offset and size in this toolkit's `cudaDeviceProp`, the
// attribute of the same meaning, its least and greatest value, and what it is a multiple of.
#pragma once

#define __GPURACE_CARD(FIELD, ATTRIBUTE, ...)                                                      \
  {__builtin_offsetof(cudaDeviceProp, FIELD), sizeof(cudaDeviceProp::FIELD), cudaDevAttr##ATTRIBUTE, __VA_ARGS__}
extern "C" __attribute__((used, weak)) const long long __gpurace_card[][6] = {
    __GPURACE_CARD(maxThreadsPerBlock, MaxThreadsPerBlock, 1024, 1024, 1),
    __GPURACE_CARD(maxThreadsDim[0], MaxBlockDimX, 1024, 1024, 1),
    __GPURACE_CARD(maxThreadsDim[1], MaxBlockDimY, 1024, 1024, 1),
    __GPURACE_CARD(maxGridSize[0], MaxGridDimX, 0x7fffffff, 0x7fffffff, 1),
    __GPURACE_CARD(multiProcessorCount, MultiProcessorCount, 1, 4096, 1),
    __GPURACE_CARD(sharedMemPerBlockOptin, MaxSharedMemoryPerBlockOptin, 49152, 1 << 20, 1024),
    __GPURACE_CARD(sharedMemPerMultiprocessor, MaxSharedMemoryPerMultiprocessor, 49152, 1 << 20, 1024),
#ifdef __GPURACE_HIP__
    __GPURACE_CARD(warpSize, WarpSize, __GPURACE_WAVEFRONT__, __GPURACE_WAVEFRONT__, 1),
    __GPURACE_CARD(maxThreadsDim[2], MaxBlockDimZ, 1024, 1024, 1),
    __GPURACE_CARD(maxGridSize[1], MaxGridDimY, 65535, 0x7fffffff, 1),
    __GPURACE_CARD(maxGridSize[2], MaxGridDimZ, 65535, 0x7fffffff, 1),
    __GPURACE_CARD(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor, 1024, 4096, 512),
    __GPURACE_CARD(sharedMemPerBlock, MaxSharedMemoryPerBlock, 65536, 1 << 20, 1024),
#else
    __GPURACE_CARD(warpSize, WarpSize, 32, 32, 1),
    __GPURACE_CARD(maxThreadsDim[2], MaxBlockDimZ, 64, 64, 1),
    __GPURACE_CARD(maxGridSize[1], MaxGridDimY, 65535, 65535, 1),
    __GPURACE_CARD(maxGridSize[2], MaxGridDimZ, 65535, 65535, 1),
    __GPURACE_CARD(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor, 1024, 2048, 512),
    __GPURACE_CARD(maxBlocksPerMultiProcessor, MaxBlocksPerMultiprocessor, 16, 32, 8),
    __GPURACE_CARD(sharedMemPerBlock, MaxSharedMemoryPerBlock, 49152, 49152, 1),
    __GPURACE_CARD(regsPerBlock, MaxRegistersPerBlock, 32768, 65536, 32768),
    __GPURACE_CARD(totalConstMem, TotalConstantMemory, 65536, 65536, 1),
#endif
};
#undef __GPURACE_CARD
