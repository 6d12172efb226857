// The shared memory that `wgmma` reads for one operand, by the canonical layouts of the PTX manual.
// The probes and a test on the card compile this header too.
#pragma once

#include <stdint.h>

namespace gpurace::runtime {

constexpr uint32_t ChunkBytes = 16, SharedWindow = 1 << 18;

constexpr uint32_t startOf(uint64_t Descriptor) { return Descriptor * ChunkBytes % SharedWindow; }

/// Calls `Visit` with the address of each 16 bytes. `Rows` is M or N, and K always spans 32 bytes.
/// Only 16-bit elements can be transposed.
template <typename Visitor>
constexpr void forEachChunk(uint64_t Descriptor, uint32_t Rows, bool Transposed, Visitor Visit) {
  const uint32_t Leading = startOf(Descriptor >> 16), Stride = startOf(Descriptor >> 32);
  const uint32_t Mode = Descriptor >> 62, Phase = Descriptor >> 49 & 7;
  // The chunks in a row of the swizzle's pattern, which has eight rows.
  const uint32_t Width = Mode == 0 ? 1 : 16 >> Mode;
  for (uint32_t Group = 0; Group < Rows / 8; ++Group)
    for (uint32_t Half = 0; Half < 2; ++Half)
      for (uint32_t Row = 0; Row < 8; ++Row) {
        uint32_t At = startOf(Descriptor) + Row * Width * ChunkBytes;
        if (Mode == 0)
          At += Group * Stride + Half * Leading;
        else if (Transposed)
          At += Group % Width * ChunkBytes + Group / Width * Leading + Half * Stride;
        else
          At += Group * Stride + Half * ChunkBytes;
        Visit((At ^ ((At >> 7) - Phase) % Width * ChunkBytes) % SharedWindow);
      }
}

} // namespace gpurace::runtime
