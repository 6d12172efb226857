// A CUDA driver with no card. It runs nothing, and prints each launch with its parameters and
// memory. The call that STAND_IN_FAILS names fails.
#include "runtime-check/bundle/Trace.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda.h>
#include <deque>
#include <string>

namespace {

/// The number of an allocation is in the high bits of its address.
constexpr unsigned AddressShift = 32;
constexpr uint32_t UnsetWord = 0xEEEEEEEE;

struct Allocation {
  std::string Name, Bytes;
};

std::deque<Allocation> &memory() {
  static std::deque<Allocation> All(1);
  return All;
}

CUdeviceptr allocate(std::string Name, size_t Size) {
  memory().push_back({std::move(Name), std::string(Size, static_cast<char>(UnsetWord))});
  return CUdeviceptr{memory().size() - 1} << AddressShift;
}

char *bytesAt(CUdeviceptr Address, size_t Size) {
  std::string &Bytes = memory().at(Address >> AddressShift).Bytes;
  size_t Offset = static_cast<uint32_t>(Address);
  if (Offset + Size > Bytes.size())
    std::abort();
  return Bytes.data() + Offset;
}

CUresult status(const char *Call) {
  const char *Fails = std::getenv("STAND_IN_FAILS");
  return Fails && std::strcmp(Fails, Call) == 0 ? CUDA_ERROR_UNKNOWN : CUDA_SUCCESS;
}

/// Prints the words that are set and not zero, with their offsets.
void print(const std::string &Name, std::string Bytes) {
  std::fprintf(stderr, "%s:", Name.c_str());
  Bytes.append(3, 0);
  for (size_t At = 0; At + 4 <= Bytes.size(); At += 4) {
    uint32_t Word = 0;
    std::memcpy(&Word, &Bytes[At], sizeof Word);
    if (Word && Word != UnsetWord)
      std::fprintf(stderr, " %zu=%x", At, Word);
  }
  std::fprintf(stderr, "\n");
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are the driver's.
CUresult cuInit(unsigned) { return status("cuInit"); }
CUresult cuDeviceGet(CUdevice *, int) { return status("cuDeviceGet"); }
CUresult cuDevicePrimaryCtxRetain(CUcontext *, CUdevice) {
  return status("cuDevicePrimaryCtxRetain");
}
CUresult cuDevicePrimaryCtxReset(CUdevice) { return status("cuDevicePrimaryCtxReset"); }
CUresult cuCtxSetCurrent(CUcontext) { return status("cuCtxSetCurrent"); }
CUresult cuModuleUnload(CUmodule) { return status("cuModuleUnload"); }
CUresult cuModuleGetFunction(CUfunction *, CUmodule, const char *) {
  return status("cuModuleGetFunction");
}
CUresult cuFuncSetAttribute(CUfunction, CUfunction_attribute, int) {
  return status("cuFuncSetAttribute");
}
CUresult cuMemFree(CUdeviceptr) { return status("cuMemFree"); }
CUresult cuStreamQuery(CUstream) { return status("cuStreamQuery"); }

CUresult cuModuleLoadDataEx(CUmodule *, const void *, unsigned, CUjit_option *, void **) {
  memory().resize(1);
  return status("cuModuleLoadDataEx");
}

CUresult cuGetErrorString(CUresult, const char **Text) {
  *Text = "as the test asked";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *Name, int Size, CUdevice) {
  std::snprintf(Name, Size, "Stand-in");
  return status("cuDeviceGetName");
}

CUresult cuDeviceGetAttribute(int *Value, CUdevice_attribute Asked, CUdevice) {
  *Value = Asked == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR            ? 8
           : Asked == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN ? 4096
                                                                            : 512;
  return status("cuDeviceGetAttribute");
}

CUresult cuModuleGetGlobal(CUdeviceptr *Address, size_t *Size, CUmodule, const char *Name) {
  *Size = 256;
  *Address = allocate(Name, *Size);
  std::memset(bytesAt(*Address, *Size), 0, *Size);
  return status("cuModuleGetGlobal");
}

CUresult cuMemAlloc(CUdeviceptr *Address, size_t Size) {
  *Address = allocate("buffer", Size);
  return status("cuMemAlloc");
}

CUresult cuMemsetD8(CUdeviceptr To, unsigned char Byte, size_t Size) {
  std::memset(bytesAt(To, Size), Byte, Size);
  return status("cuMemsetD8");
}

CUresult cuMemcpyHtoD(CUdeviceptr To, const void *From, size_t Size) {
  std::memcpy(bytesAt(To, Size), From, Size);
  return status("cuMemcpyHtoD");
}

CUresult cuMemcpyDtoH(void *To, CUdeviceptr From, size_t Size) {
  std::memcpy(To, bytesAt(From, Size), Size);
  return status("cuMemcpyDtoH");
}

CUresult cuLaunchKernel(CUfunction, unsigned GridX, unsigned GridY, unsigned GridZ, unsigned X,
                        unsigned Y, unsigned Z, unsigned Shared, CUstream, void **, void **Extra) {
  std::fprintf(stderr, "launch: grid %u,%u,%u block %u,%u,%u shared %u\n", GridX, GridY, GridZ, X,
               Y, Z, Shared);
  if (Extra)
    print("parameters", {static_cast<char *>(Extra[1]), *static_cast<size_t *>(Extra[3])});
  // The last three are the launcher's own: the log, the ranges and the votes.
  for (size_t Number = 1; Number + 3 < memory().size(); ++Number)
    if (const auto &[Name, Bytes] = memory()[Number]; Name != gpurace::trace::ControlSymbol)
      print(Name + " " + std::to_string(Number), Bytes);
  return status("cuLaunchKernel");
}
// NOLINTEND(readability-identifier-naming)
