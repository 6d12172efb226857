// The bytes of an object: the scalars that were stored, over a fill that stands for all the rest.
#pragma once

#include "frontend/host/memory/Heap.h"
#include "frontend/host/memory/Value.h"
#include "frontend/host/terms/PathCondition.h"

#include "llvm/ADT/MapVector.h"

#include <map>

namespace gpurace::frontend::host {

struct Path;

/// Each changes whenever the memory that it covers may have. That memory is forgotten only when it
/// is next looked at, so a call of unknown code costs the same however much has escaped.
struct Epochs {
  /// Covers what code with no body has kept a pointer to.
  unsigned Retained = 0;
  /// Covers vague objects, which change with their sources.
  unsigned Vague = 0;
  auto operator<=>(const Epochs &) const = default;
};

/// The host's memory at one point of its code, over all the paths that lead there.
struct State {
  bool Reached = true;
  PathCondition Guard;
  Heap Written;
  Epochs Epoch;
};

enum class Filling {
  Zero,
  /// Never written: where paths join, the other path's value counts.
  Undefined,
  /// Any value. What it points to is input too, and what that points to is opaque: fields so far
  /// from a parameter tend to have invariants that the code in sight does not show.
  Parameter,
  Input,
  Opaque,
};

/// Values are made when they are first read, and kept, so that all paths see the same.
struct Fill {
  Filling Kind = Filling::Opaque;
  /// With `First`, it stands for that fill where `Condition` holds or, if there is no condition, in
  /// the bytes `Part`; and for `Second` elsewhere.
  Fill *First = nullptr, *Second = nullptr;
  Term Condition = nullptr;
  Span Part;
  /// With `Shift`, it is a copy of `Before` from that offset on. Without, `Before` is what was
  /// forgotten, and a pointer that is read here may still be the one that was there.
  std::shared_ptr<Contents> Before;
  Term Shift = nullptr;
  /// No pointer has ever been in these bytes, so nothing needs to look for one.
  bool IsNumbers = false;
  /// Only integers were forgotten.
  bool KeepsPointers = false;
  /// A pointer into a vague object, whose sources are all that may have been stored here.
  Value Stored;
  /// The vague object whose bytes these are, and the memory that its sources are read in.
  int64_t Owner = 0;
  State Around;
  Path *Reached = nullptr;
  /// The tokens of the calls that may have returned a pointer from here.
  llvm::SmallVector<int64_t, 0> Exposed;
  /// The host set the bytes to something other than zero.
  bool IsSet = false;
  /// A device variable as the program starts with it.
  bool IsInitialiser = false;
  /// Numbers the kernel that was the last to have the bytes, or is 0.
  unsigned LeftBy = 0;

  unsigned Depth = 0, Born = 0;
  bool InLoop = false;
  /// A copy may still read it.
  bool IsCopied = false;
  Term Anchor = nullptr;
  /// By offset, size and kind.
  llvm::MapVector<std::tuple<Term, int64_t, int>, Value> Made;
};

struct Cell {
  Value Held;
  int64_t Bytes = 0;
};

struct Contents {
  std::map<int64_t, Cell> Cells;
  Fill *Rest = nullptr;
  /// When it was last up to date.
  Epochs Epoch;
};

/// Whether a fill, on some path, passes a test.
inline bool anyPath(const Fill &Rest, llvm::function_ref<bool(const Fill &)> Test) {
  llvm::SmallSetVector<const Fill *, 8> Arms;
  Arms.insert(&Rest);
  for (size_t I = 0; I < Arms.size(); ++I)
    if (Arms[I]->Condition)
      Arms.insert_range(std::array{Arms[I]->First, Arms[I]->Second});
    else if (Test(*Arms[I]))
      return true;
  return false;
}

/// The cells that overlap some bytes.
template <typename Cells> auto overlapping(Cells &In, Span Bytes) {
  auto First = In.lower_bound(Bytes.Begin);
  if (First != In.begin() && std::prev(First)->first + std::prev(First)->second.Bytes > Bytes.Begin)
    --First;
  return llvm::make_range(First, Bytes.End > Bytes.Begin ? In.lower_bound(Bytes.End) : First);
}

/// Bytes from offset 0 on, as they were when they were read.
struct Snapshot {
  std::shared_ptr<Contents> Held;
  int64_t Size = 0;
  Origin Read;
};

} // namespace gpurace::frontend::host
