#include "runtime-check/launch/Device.h"

#include <dlfcn.h>

using namespace llvm;

namespace gpurace::runtime {

Error Device::check(CUresult Status, const Twine &Doing) const {
  if (Status == CUDA_SUCCESS)
    return Error::success();
  const char *Why = nullptr;
  cuGetErrorString(Status, &Why);
  return createStringError("the driver failed to " + Doing + ": " + (Why ? Why : "unknown error") +
                           " (" + Twine(static_cast<int>(Status)) + ")");
}

Expected<Device> Device::open() {
  void *Library = dlopen("libcuda.so.1", RTLD_NOW);
  if (!Library)
    return createStringError(Twine("there is no CUDA driver: ") + dlerror());
  Device Opened;
  // The header turns some names into those of later versions, so they pass through two macros.
#define GPURACE_QUOTE(Name) #Name
#define GPURACE_LOAD(Name)                                                                         \
  Opened.Name = reinterpret_cast<decltype(Opened.Name)>(dlsym(Library, GPURACE_QUOTE(Name)));      \
  if (!Opened.Name)                                                                                \
    return createStringError("the CUDA driver is too old: it lacks " #Name);
  GPURACE_DRIVER_CALLS(GPURACE_LOAD)

  std::array<char, 256> Name{};
  if (Error Failure = Opened.check(Opened.cuInit(0), "start"))
    return Failure;
  if (Error Failure = Opened.check(Opened.cuDeviceGet(&Opened.Card, 0), "find a card"))
    return Failure;
  if (Error Failure = Opened.check(
          Opened.cuDeviceGetName(Name.data(), Name.size() - 1, Opened.Card), "name the card"))
    return Failure;
  Opened.Name = Name.data();
  Limits &L = Opened.Allows;
  for (auto [Into, Attribute] :
       {std::pair(&L.Major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
        {&L.BlockThreads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
        {&L.SharedBytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
        {&L.BlockDim[0], CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X},
        {&L.BlockDim[1], CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y},
        {&L.BlockDim[2], CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z},
        {&L.GridDim[0], CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X},
        {&L.GridDim[1], CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y},
        {&L.GridDim[2], CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z}})
    if (Error Failure = Opened.check(Opened.cuDeviceGetAttribute(Into, Attribute, Opened.Card),
                                     "read the card's limits"))
      return Failure;
  constexpr int Volta = 7;
  if (L.Major < Volta)
    return createStringError(Opened.Name + " is older than Volta, which a replay needs");
  if (Error Failure = Opened.start())
    return Failure;
  return Opened;
}

Error Device::start() {
  CUcontext Context = nullptr;
  CUresult Status = cuDevicePrimaryCtxRetain(&Context, Card);
  return check(Status == CUDA_SUCCESS ? cuCtxSetCurrent(Context) : Status, "create a context");
}

Error Device::restart() {
  if (IsBusy)
    return createStringError("a kernel still runs, so no other was launched");
  if (Error Failure = check(cuDevicePrimaryCtxReset(Card), "drop its context"))
    return Failure;
  return start();
}

} // namespace gpurace::runtime
