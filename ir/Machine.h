// The parts of a GPU that every stage speaks of.
#pragma once

#include "ir/Target.h"

#include <compare>
#include <string>
#include <vector>

namespace gpurace::ir {

/// The threads with which an atomic or a fence is coherent, narrowest first.
enum class Scope { Thread, Block, Cluster, Device, System };

enum class Space { Global, Shared, Constant, Private };

/// The kinds of memory that a sync may order, a bit for each.
using SpaceSet = unsigned;
constexpr SpaceSet setOf(Space Where) { return 1U << static_cast<unsigned>(Where); }
/// Images lie in global memory, but a sync names them apart from it.
constexpr SpaceSet Images = 16;
constexpr SpaceSet AllSpaces = setOf(Space::Global) | setOf(Space::Shared) | Images;
constexpr bool includes(SpaceSet Whole, SpaceSet Part) { return (Part & ~Whole) == 0; }

/// What an asynchronous access completes with. Each of the first four has its own commit groups.
enum class Queue {
  /// `cp.async`.
  Copies,
  /// The writes of bulk copies, and their reads. One commit serves both, and so does a wait for the
  /// first.
  Bulk,
  BulkReads,
  /// `wgmma`.
  Matrices,
  /// A phase of an mbarrier.
  Phase,
  /// An event of the block, which makes the copy as one.
  Event,
};

struct ThreadId {
  Dim3 Block{};
  Dim3 Thread{};
  auto operator<=>(const ThreadId &) const = default;
};

/// Names a piece of memory by the way that a kernel reaches it.
struct ObjectRef {
  enum class Kind {
    /// What a pointer parameter points to, the bytes of a struct passed by value, or the surface
    /// that a parameter is the handle of.
    Parameter,
    /// A `__device__`, `__constant__` or statically sized `__shared__` variable.
    Variable,
    /// The one buffer behind every `extern __shared__` array.
    DynamicShared,
    /// A thread's own array. `Parameter` is the site of its `alloca`.
    Local,
  };
  Kind Root = Kind::Parameter;
  unsigned Parameter = 0;
  /// The variable's symbol in the module.
  std::string Symbol;
  /// For each pointer followed from the root, the byte offset at which the host stored it.
  std::vector<int64_t> Path;
  auto operator<=>(const ObjectRef &) const = default;
};

} // namespace gpurace::ir
