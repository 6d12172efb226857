// What a kernel is given when the host arrives at its launch.
#pragma once

#include "frontend/host/Code.h"
#include "frontend/host/memory/Value.h"
#include "ir/Launch.h"

namespace gpurace::frontend::host {

class Interpreter;

/// An integer or a pointer among a kernel's parameters, or one that it may load.
struct Slot {
  enum class Kind {
    Integer,
    Pointer,
    /// A texture, or another integer that leads to a buffer which the kernel may read.
    Handle,
    /// The address of a device variable.
    Variable,
    /// Any pointer in its holder's buffer that has no slot of its own.
    Stored,
  };
  static constexpr int NoHolder = -1;

  Kind Is = Kind::Integer;
  Value Held;
  /// The slot that points to the memory which holds it. It comes earlier.
  int Holder = NoHolder;
  unsigned Parameter = 0;
  /// From the holder's pointer, or in a struct passed by value.
  std::optional<int64_t> Offset;
  unsigned Bytes = 0;
  /// Of a variable.
  std::string Symbol;
  ir::BufferState::Holds Rest = ir::BufferState::Holds::Unknown;
  /// For `Stored`: two of those pointers may overlap.
  bool OverlapsItself = false;
  /// For a pointer: the kernel has an integer for it, such as a surface.
  bool IsHandle = false;
};

/// The words of a tensor map's record: its rank, type, interleave and swizzle, then four lists.
struct TensorMapRecord {
  static constexpr int64_t Head = 4, MostRank = 5, Words = Head + 4 * MostRank;

  unsigned Parameter = 0;
  int64_t Offset = 0;
  std::vector<Term> Fields;
};

struct LaunchSizes {
  /// Block, grid and cluster. The cluster's are zero where the launch sets none.
  std::array<Term, 9> Axes{};
  Term SharedBytes = nullptr;
};

struct Arrival {
  Routine *Kernel = nullptr;
  LaunchSizes Sizes;
  std::vector<Slot> Slots;
  std::vector<TensorMapRecord> TensorMaps;
  std::vector<Term> Facts;
  /// As in `ir::Launch`.
  Term SharedLimit = nullptr;
  /// Any two of its pointers may overlap.
  bool IsLost = false;
  /// The launch, and the calls that led to it.
  std::vector<const llvm::Instruction *> Site;
};

/// A fact on a tensor's shape that holds if it has this rank. It is stated only where that is
/// known.
struct ShapeLemma {
  Term Rank;
  int64_t Is;
  std::function<Term()> Holds;
};

/// Records a launch, and forgets what the kernel may write. `Addresses` points to an array of the
/// parameters' addresses. If it is undefined, they may be anything, and may overlap.
void arrive(Interpreter &Run, Routine &Kernel, const LaunchSizes &Sizes, Value Addresses);

} // namespace gpurace::frontend::host
