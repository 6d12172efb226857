// What the 128 bytes of a `CUtensorMap` hold in a run or a replay. The driver's own encoding is not
// public, so a witness stores this one. The probes compile this header too.
#pragma once

#include <stdint.h>

namespace gpurace::vocabulary {

constexpr unsigned MostTensorRank = 5, TensorMapBytes = 128;

struct TensorMap {
  /// The tensor's address.
  uint64_t Address;
  /// Of the whole box.
  uint64_t Bytes;
  /// Zero where only `Bytes` is known.
  uint32_t Rank;
  uint32_t Swizzles;
  /// In bytes. The first is the size of an element.
  uint64_t Strides[MostTensorRank];
  uint32_t Extents[MostTensorRank], Box[MostTensorRank];
};
static_assert(sizeof(TensorMap) <= TensorMapBytes);

/// Calls `Visit(offset in the box, offset in the tensor, bytes)` for the part of each row of the
/// box that lies inside the tensor.
template <typename Visitor>
constexpr void forEachRow(const TensorMap &Map, const int32_t *Corner, Visitor Visit) {
  if (Map.Rank == 0)
    return;
  const int64_t Element = Map.Strides[0], Left = Corner[0], Right = Left + Map.Box[0];
  const int64_t First = Left < 0 ? 0 : Left, End = Right < Map.Extents[0] ? Right : Map.Extents[0];
  const int64_t RowBytes = Element * Map.Box[0];
  for (uint64_t Row = 0; First < End && Row < Map.Bytes / RowBytes; ++Row) {
    int64_t Offset = First * Element;
    bool Inside = true;
    for (uint64_t Axis = 1, Rest = Row; Axis < Map.Rank; Rest /= Map.Box[Axis], ++Axis) {
      const int64_t Index = Corner[Axis] + static_cast<int64_t>(Rest % Map.Box[Axis]);
      Inside &= Index >= 0 && Index < Map.Extents[Axis];
      Offset += Index * Map.Strides[Axis];
    }
    if (Inside)
      Visit(Row * RowBytes + (First - Left) * Element, Offset, (End - First) * Element);
  }
}

} // namespace gpurace::vocabulary
