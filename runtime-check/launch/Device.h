// The first card, through a CUDA driver that is loaded at run time.
#pragma once

#include "llvm/Support/Error.h"

#include <cuda.h>

namespace gpurace::runtime {

#define GPURACE_DRIVER_CALLS(CALL)                                                                 \
  CALL(cuInit)                                                                                     \
  CALL(cuGetErrorString)                                                                           \
  CALL(cuDeviceGet)                                                                                \
  CALL(cuDeviceGetName)                                                                            \
  CALL(cuDeviceGetAttribute)                                                                       \
  CALL(cuDevicePrimaryCtxRetain)                                                                   \
  CALL(cuDevicePrimaryCtxReset)                                                                    \
  CALL(cuCtxSetCurrent)                                                                            \
  CALL(cuModuleLoadDataEx)                                                                         \
  CALL(cuModuleUnload)                                                                             \
  CALL(cuModuleGetFunction)                                                                        \
  CALL(cuModuleGetGlobal)                                                                          \
  CALL(cuFuncSetAttribute)                                                                         \
  CALL(cuMemAlloc)                                                                                 \
  CALL(cuMemFree)                                                                                  \
  CALL(cuMemsetD8)                                                                                 \
  CALL(cuMemcpyHtoD)                                                                               \
  CALL(cuMemcpyDtoH)                                                                               \
  CALL(cuLaunchKernel)                                                                             \
  CALL(cuStreamQuery)

/// The driver's functions, under the names that its header gives them.
struct DriverCalls {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define GPURACE_DECLARE(Name) decltype(&::Name) Name = nullptr;
  GPURACE_DRIVER_CALLS(GPURACE_DECLARE) // NOLINT(readability-identifier-naming)
#undef GPURACE_DECLARE
};

class Device : public DriverCalls {
public:
  static llvm::Expected<Device> open();

  /// `Doing` completes "the driver failed to".
  llvm::Error check(CUresult Status, const llvm::Twine &Doing) const;
  /// Drops all that a failed launch left behind.
  llvm::Error restart();

  std::string Name;
  /// A kernel still runs, and only the end of the process stops it.
  bool IsBusy = false;
  struct Limits {
    int Major = 0, BlockThreads = 0, SharedBytes = 0;
    std::array<int, 3> BlockDim{}, GridDim{};
  } Allows;

private:
  llvm::Error start();

  CUdevice Card = 0;
};

} // namespace gpurace::runtime
