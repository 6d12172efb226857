// What differs between the machines that a kernel can be compiled for.
#pragma once

#include <array>
#include <cstdint>

namespace gpurace::ir {

using Dim3 = std::array<uint32_t, 3>;

struct LaunchLimits {
  unsigned BlockThreads;
  Dim3 BlockDim, GridDim;
  /// Zero where that depends on the architecture, and on what the host opts in to.
  unsigned SharedBytes = 0;
};

/// The numbers by which LLVM's pointer types name each kind of memory.
struct AddressSpaces {
  unsigned Generic, Global, Shared, Constant, Private;
};

/// The language in whose words a kernel is reported and repaired.
enum class Dialect { Cuda, Hip, OpenCl };

struct Target {
  unsigned WarpSize;
  /// The bits of a mask that names lanes.
  unsigned MaskWidth;
  /// How many barrier ids a block has.
  unsigned NamedBarriers;
  LaunchLimits Limits;
  AddressSpaces Spaces;
  Dialect Speaks = Dialect::Cuda;
  /// Lanes must all reach the same call of a sync. Otherwise any with the same mask will do.
  bool LanesMeetByCall = false;

  /// The threads that run one `wgmma`.
  constexpr unsigned warpgroupSize() const { return 4 * WarpSize; }
  /// The mask that names every lane.
  constexpr uint64_t fullMask() const { return ~uint64_t{0} >> (64 - WarpSize); }
};

constexpr Target Nvptx = {
    .WarpSize = 32,
    .MaskWidth = 32,
    .NamedBarriers = 16,
    .Limits = {1024, {1024, 1024, 64}, {0x7fffffff, 65535, 65535}},
    .Spaces = {.Generic = 0, .Global = 1, .Shared = 3, .Constant = 4, .Private = 5},
};

/// Every language is compiled to the same address spaces.
constexpr Target wideTarget(Dialect Speaks, unsigned WarpSize, unsigned SharedBytes) {
  return {.WarpSize = WarpSize,
          .MaskWidth = 64,
          .NamedBarriers = 1,
          .Limits = {1024, {1024, 1024, 1024}, {0x7fffffff, 0x7fffffff, 0x7fffffff}, SharedBytes},
          .Spaces = Nvptx.Spaces,
          .Speaks = Speaks,
          .LanesMeetByCall = Speaks == Dialect::OpenCl};
}

} // namespace gpurace::ir
