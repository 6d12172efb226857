// The bytes of one piece of memory.
#pragma once

#include "runtime-check/detect/Datum.h"
#include "runtime-check/detect/Sparse.h"

#include <array>
#include <cstring>

namespace gpurace::runtime {

/// All sizes are from 1 to 8 bytes.
class Contents {
public:
  struct Page {
    /// The padding lets any cell be copied as eight bytes.
    std::array<uint8_t, PageBytes + 7> Data{};
    /// One bit for each byte.
    uint64_t Set = 0;
    std::array<uint64_t, 5> Doubted{};
  };

  /// False if a byte has no value yet; it then reads as zero.
  bool read(int64_t Offset, unsigned Size, Datum &Into) {
    unsigned At = Offset & (PageBytes - 1);
    if (At + Size > PageBytes) {
      unsigned Low = PageBytes - At;
      Datum Rest;
      bool HasLow = read(Offset, Low, Into), HasRest = read(Offset + Low, Size - Low, Rest);
      Into = {Into.Bits | Rest.Bits << 8 * Low, Into.Doubts | Rest.Doubts};
      return HasLow && HasRest;
    }
    const Page &P = Bytes.holding(Offset);
    uint64_t Mask = maskOf(At, Size), Bits = 0;
    std::memcpy(&Bits, &P.Data[At], sizeof Bits);
    Into = {truncated(Bits, 8 * Size)};
    for (unsigned Bit = 0; Bit < P.Doubted.size(); ++Bit)
      Into.Doubts |= P.Doubted[Bit] & Mask ? 1U << Bit : 0;
    return (P.Set & Mask) == Mask;
  }

  void write(int64_t Offset, unsigned Size, Datum Value) {
    unsigned At = Offset & (PageBytes - 1);
    if (At + Size > PageBytes) {
      unsigned Low = PageBytes - At;
      write(Offset, Low, Value);
      write(Offset + Low, Size - Low, {Value.Bits >> 8 * Low, Value.Doubts});
      return;
    }
    Page &P = Bytes.holding(Offset);
    uint64_t Mask = maskOf(At, Size), Bits = 0;
    std::memcpy(&Bits, &P.Data[At], sizeof Bits);
    Bits ^= truncated(Bits ^ Value.Bits, 8 * Size);
    std::memcpy(&P.Data[At], &Bits, sizeof Bits);
    P.Set |= Mask;
    for (unsigned Bit = 0; Bit < P.Doubted.size(); ++Bit)
      P.Doubted[Bit] = (P.Doubted[Bit] & ~Mask) | (Value.Doubts >> Bit & 1 ? Mask : 0);
  }

  /// Makes every byte that has a value uncomputed.
  void forget() {
    for (const auto &[Number, Each] : Bytes.pages())
      Each->Doubted[llvm::countr_zero<uint32_t>(Uncomputed)] = Each->Set;
  }

  const auto &pages() const { return Bytes.pages(); }

private:
  static uint64_t maskOf(unsigned At, unsigned Size) { return ((uint64_t{1} << Size) - 1) << At; }

  Sparse<Page> Bytes;
};

} // namespace gpurace::runtime
