// One concrete launch, with the two threads that are expected to collide in it.
#pragma once

#include "ir/Machine.h"

#include <optional>

namespace gpurace::ir {

/// What memory holds at launch where no seed says otherwise.
enum class Fill {
  Zero,
  /// Each cell reads as 1 of the type that first loads it.
  One,
  /// Small values from a fixed pseudo-random sequence.
  Random,
  /// Each cell reads as its own index, so an array is distinct and sorted.
  Index,
  /// Each floating-point cell reads as this special value, and any other as 1.
  NotANumber,
  Infinity,
  /// As `Index`, with room for a segment between two neighbours.
  Starts,
};

/// Up to eight bytes of memory at launch, little-endian. Offsets may be negative.
struct Seed {
  ObjectRef Object;
  int64_t Offset = 0;
  unsigned Size = 0;
  uint64_t Value = 0;
};

/// `Pointer` points `Offset` bytes into `Target`, and has no buffer of its own.
struct Overlap {
  ObjectRef Pointer;
  ObjectRef Target;
  int64_t Offset = 0;
};

/// The offsets that an object has.
struct Room {
  ObjectRef Object;
  int64_t Begin = 0, End = 0;
};

struct Witness {
  Dim3 BlockDim = {1, 1, 1};
  Dim3 GridDim = {1, 1, 1};
  Dim3 ClusterDim = {1, 1, 1};
  /// The bits of each parameter. Without a value, a pointer gets a buffer of its own and a scalar
  /// follows the fill. The fields of a struct passed by value are seeds.
  std::vector<std::optional<uint64_t>> Arguments;
  std::vector<Seed> Seeds;
  std::vector<Overlap> Overlaps;
  Fill Rest = Fill::Zero;
  /// Objects that have another fill than the rest.
  std::vector<std::pair<ObjectRef, Fill>> Fills;
  /// The scheduler favours the first over the second, and both over all others.
  std::array<ThreadId, 2> Threads;
  /// The first thread's block starts after all others instead, and so draws the last ticket.
  bool FirstComesLast = false;
  /// The first thread runs only when no other can, and so comes late to its waits.
  bool FirstIsSlow = false;
  /// For objects whose size the kernel's code does not give.
  std::vector<Room> Rooms;
  /// Where syncs order only part of memory, a run looks for races in one part at a time.
  SpaceSet Judged = AllSpaces;
};

} // namespace gpurace::ir
