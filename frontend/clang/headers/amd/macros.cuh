// The macros of hipcc and of HIP's headers, as of ROCm 6.3.
#pragma once

#define __HIP__ 1
#define __HIPCC__ 1
#define __HIP_PLATFORM_AMD__ 1
#define __HIP_CLANG_ONLY__ 1
// Clang defines these for the host's side too.
#define __AMD__ 1
#define __AMDGPU__ 1
#define __AMDGCN__ 1
#define __AMDGCN_WAVEFRONT_SIZE__ __AMDGCN_WAVEFRONT_SIZE

#define HIP_VERSION_MAJOR 6
#define HIP_VERSION_MINOR 3
#define HIP_VERSION_PATCH 42131
#define HIP_VERSION_GITHASH ""
#define HIP_VERSION_BUILD_ID 0
#define HIP_VERSION_BUILD_NAME ""
#define HIP_VERSION (HIP_VERSION_MAJOR * 10000000 + HIP_VERSION_MINOR * 100000 + HIP_VERSION_PATCH)

#ifdef __CUDA_ARCH__
#define __HIP_DEVICE_COMPILE__ 1
#define __GPURACE_ON_DEVICE 1
#else
#define __GPURACE_ON_DEVICE 0
#endif
#define __HIP_ARCH_HAS_GLOBAL_INT32_ATOMICS__ __GPURACE_ON_DEVICE
#define __HIP_ARCH_HAS_GLOBAL_INT64_ATOMICS__ __GPURACE_ON_DEVICE
#define __HIP_ARCH_HAS_GLOBAL_FLOAT_ATOMIC_EXCH__ __GPURACE_ON_DEVICE
#define __HIP_ARCH_HAS_SHARED_INT32_ATOMICS__ __GPURACE_ON_DEVICE
#define __HIP_ARCH_HAS_SHARED_INT64_ATOMICS__ __GPURACE_ON_DEVICE
#define __HIP_ARCH_HAS_SHARED_FLOAT_ATOMIC_EXCH__ __GPURACE_ON_DEVICE
#define __HIP_ARCH_HAS_FLOAT_ATOMIC_ADD__ __GPURACE_ON_DEVICE
#define __HIP_ARCH_HAS_DOUBLES__ __GPURACE_ON_DEVICE
#define __HIP_ARCH_HAS_WARP_VOTE__ __GPURACE_ON_DEVICE
#define __HIP_ARCH_HAS_WARP_BALLOT__ __GPURACE_ON_DEVICE
#define __HIP_ARCH_HAS_WARP_SHUFFLE__ __GPURACE_ON_DEVICE
#define __HIP_ARCH_HAS_THREAD_FENCE_SYSTEM__ __GPURACE_ON_DEVICE
#define __HIP_ARCH_HAS_3DGRID__ __GPURACE_ON_DEVICE
#define __HIP_ARCH_HAS_WARP_FUNNEL_SHIFT__ 0
#define __HIP_ARCH_HAS_SYNC_THREAD_EXT__ 0
#define __HIP_ARCH_HAS_SURFACE_FUNCS__ 0
#define __HIP_ARCH_HAS_DYNAMIC_PARALLEL__ 0

#define hipThreadIdx_x (threadIdx.x)
#define hipThreadIdx_y (threadIdx.y)
#define hipThreadIdx_z (threadIdx.z)
#define hipBlockIdx_x (blockIdx.x)
#define hipBlockIdx_y (blockIdx.y)
#define hipBlockIdx_z (blockIdx.z)
#define hipBlockDim_x (blockDim.x)
#define hipBlockDim_y (blockDim.y)
#define hipBlockDim_z (blockDim.z)
#define hipGridDim_x (gridDim.x)
#define hipGridDim_y (gridDim.y)
#define hipGridDim_z (gridDim.z)

// The user's `__has_builtin`. Amd.cpp defines a macro as ",1" for each builtin of the target. The
// pasting keeps a name from being expanded.
#define __GPURACE_SECOND(FIRST, SECOND, ...) SECOND
#define __GPURACE_IS_LISTED(ENTRY) __GPURACE_SECOND(ENTRY, 0, )
#define _Ghas_builtin(NAME, ...)                                                                   \
  (__GPURACE_IS_LISTED(__gpurace_has##NAME) || __has_builtin(NAME##__VA_ARGS__))

#define HIP_DYNAMIC_SHARED(TYPE, NAME) extern __shared__ TYPE NAME[];
#define HIP_DYNAMIC_SHARED_ATTRIBUTE
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_SYMBOL(NAME) NAME

// The second argument counts wavefronts for each execution unit, and limits no launch.
#undef __launch_bounds__
#define __launch_bounds__(THREADS, ...) __attribute__((launch_bounds(THREADS)))
#define amdgpu_flat_work_group_size(LEAST, MOST) launch_bounds(MOST)

// The parentheses keep the commas of an expanded `HIP_KERNEL_NAME` from parting arguments.
#define hipLaunchKernelGGL(KERNEL, ...) hipLaunchKernelGGLInternal((KERNEL), __VA_ARGS__)
#define hipLaunchKernelGGLInternal(KERNEL, GRID, BLOCK, BYTES, STREAM, ...)                        \
  (KERNEL<<<(GRID), (BLOCK), (BYTES), (STREAM)>>>(__VA_ARGS__))

// Dialect.cpp picks among these, where the name of a template has bare commas.
#define hipLaunchKernel_G1(A, B, ...) hipLaunchKernelGGL((A, B), __VA_ARGS__)
#define hipLaunchKernel_G2(A, B, C, ...) hipLaunchKernelGGL((A, B, C), __VA_ARGS__)
#define hipLaunchKernel_G3(A, B, C, D, ...) \
  hipLaunchKernelGGL((A, B, C, D), __VA_ARGS__)
#define hipLaunchKernel_G4(A, B, C, D, E, ...) \
  hipLaunchKernelGGL((A, B, C, D, E), __VA_ARGS__)
#define hipLaunchKernel_G5(A, B, C, D, E, F, ...) \
  hipLaunchKernelGGL((A, B, C, D, E, F), __VA_ARGS__)
#define hipLaunchKernel_G6(A, B, C, D, E, F, G, ...) \
  hipLaunchKernelGGL((A, B, C, D, E, F, G), __VA_ARGS__)
#define hipLaunchKernel_G7(A, B, C, D, E, F, G, H, ...) \
  hipLaunchKernelGGL((A, B, C, D, E, F, G, H), __VA_ARGS__)

typedef int hipLaunchParm;
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
typedef unsigned long long ullong;
