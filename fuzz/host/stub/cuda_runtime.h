// The CUDA runtime for a native run of a generated program. A kernel is a plain function, which
// records its launch and then runs as one thread.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <utility>

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)
#define __global__
#define __device__
#define __constant__

struct dim3 {
  dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  unsigned x, y, z;
};
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)

enum cudaError_t { cudaSuccess }; // NOLINT(readability-identifier-naming)
// NOLINTNEXTLINE(readability-identifier-naming)
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };

namespace stub {

struct Bytes {
  const void *Start;
  size_t Size;
};

void *allocate(size_t Size);
/// For a device variable. The result lets a call initialise a global.
bool declare(const char *Name, Bytes Variable);
void configure(dim3 Grid, dim3 Block, size_t SharedBytes = 0);
/// False if the sizes are illegal.
bool record(const char *Kernel, std::initializer_list<Bytes> Parameters);

template <typename... Types, size_t... Index>
void call(void (*Kernel)(Types...), void **Arguments, std::index_sequence<Index...>) {
  Kernel(*static_cast<Types *>(Arguments[Index])...);
}

} // namespace stub

cudaError_t cudaMemcpy(void *To, const void *From, size_t Size, cudaMemcpyKind);
cudaError_t cudaMemset(void *To, int Byte, size_t Size);
inline cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }

template <typename T> cudaError_t cudaMalloc(T **Pointer, size_t Size) {
  *Pointer = static_cast<T *>(stub::allocate(Size));
  return cudaSuccess;
}
template <typename T> cudaError_t cudaMallocManaged(T **Pointer, size_t Size) {
  return cudaMalloc(Pointer, Size);
}

template <typename T> cudaError_t cudaGetSymbolAddress(void **Pointer, T &Symbol) {
  *Pointer = &Symbol;
  return cudaSuccess;
}
template <typename T>
cudaError_t cudaMemcpyToSymbol(T &Symbol, const void *From, size_t Size, size_t Offset = 0) {
  return cudaMemcpy(reinterpret_cast<char *>(&Symbol) + Offset, From, Size, {});
}
template <typename T>
cudaError_t cudaMemcpyFromSymbol(void *To, T &Symbol, size_t Size, size_t Offset = 0) {
  return cudaMemcpy(To, reinterpret_cast<char *>(&Symbol) + Offset, Size, {});
}

template <typename... Types>
cudaError_t cudaLaunchKernel(void (*Kernel)(Types...), dim3 Grid, dim3 Block, void **Arguments,
                             size_t SharedBytes = 0) {
  stub::configure(Grid, Block, SharedBytes);
  stub::call(Kernel, Arguments, std::index_sequence_for<Types...>());
  return cudaSuccess;
}
