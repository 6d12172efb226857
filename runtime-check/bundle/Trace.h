// What an instrumented kernel and its launcher share in device memory. Both compile this header,
// and a change to its layout needs a new `BundleVersion`.
#pragma once

#include <stdint.h>

namespace gpurace::trace {

constexpr const char *ControlSymbol = "gpuraceControl";

enum class Kind : uint8_t {
  Read,
  Write,
  Update,
  Fence,
  /// `Address` is the `ir::Queue`. A wait's `Value` is the groups that may stay pending.
  CopyCommit,
  CopyWait,
  /// `Value` is a hash of the iteration numbers of the loops around it.
  BlockBarrier,
  /// `Address` is the mask, or the id of a named barrier. Its `Value` is the phase, from 1, or 0
  /// where that is not known.
  WarpSync,
  NamedArrive,
  NamedSync,
  ClusterArrive,
  ClusterWait,
  GridSync,
  /// `Value` is a number of arrivals.
  MBarrierInit,
  MBarrierArrive,
  MBarrierDrop,
  CopyArrive,
  /// `Value` is the number of the phase that was open when the wait ended.
  MBarrierWait,
  /// The last event of a thread: it came to the closing brace or to a `return`,
  Exit,
  Return,
  /// it waited in vain at a barrier,
  Stuck,
  /// it ran out of time,
  Late,
  /// or it was about to leave the memory of the launch, or to trap.
  Stray,
  /// The thread's last atomic has acted. A judge that ignores this only sees more order.
  Acted,
  /// `Value` is a number of bytes. The thread's next pending accesses are those of this transfer.
  MBarrierExpect,
  Transfer,
  /// For shared memory if `Value` is set, and for global memory if `Address` is.
  ProxyFence,
  /// The thread was about to leave an object. `Value` is the offset, and `Address` is 1 for a
  /// write.
  Outside,
};

enum PendingFlags : uint8_t { InAsyncProxy = 1, IsReduction = 2 };

/// What the compiler knows of an event.
struct Tag {
  Kind Does;
  /// A `runtime::Access::Mode`, an `ir::Scope` and an `llvm::AtomicOrdering`.
  uint8_t Mode : 4, Reach : 4;
  uint8_t Order : 4;
  /// The kernel drops the value that this atomic reads. A pending access has `PendingFlags` here,
  /// and its `ir::Queue` in `Reach`.
  uint8_t IsBlind : 4;
  /// For shared memory in a cluster, 1 more than the rank of the block that has it.
  uint8_t Rank;
  uint32_t Site;
};

/// A thread logs an event before it performs it, but a wait for an mbarrier afterwards.
struct Event {
  Tag Is;
  /// With `SharedBit`, an offset in shared memory.
  uint64_t Address;
  /// What a read saw.
  uint64_t Value;
  uint32_t Size;
  /// Over the whole launch, x fastest.
  uint32_t Thread;
};
constexpr uint64_t SharedBit = uint64_t{1} << 63;

struct Range {
  uint64_t Begin, End;
};

/// The counters by which threads agree in memory to enter a blocking instruction. All start at 0.
struct BlockVotes {
  uint64_t Block, Cluster;
  uint32_t Named[16];
  uint32_t Left;
  /// In the first block: how many atomics have had their turn.
  uint32_t Turn;
};
struct ThreadVotes {
  /// For each lane, how many votes this one has entered that include it.
  uint32_t Met[32];
  /// The operation and mask of the latest.
  uint64_t Subject;
  uint32_t HasLeft, Naps, ClusterPhases, WarpgroupSyncs;
};

struct Control {
  /// Device addresses of arrays.
  uint64_t Events, Ranges, Blocks, Threads, SharedAtLaunch;
  uint32_t Capacity, RangeCount, SharedBytes;
  uint32_t ClusterDim[3];
  /// A thread that is delayed before its accesses, so that launches differ in their schedule.
  /// Where the launch has no such thread, its atomics take turns instead.
  uint32_t Delayed;
  /// The kernel sets these. `Count` runs on past `Capacity`.
  uint32_t Abort;
  uint64_t Count, Start, GridVotes;
};

/// In nanoseconds: for one wait, and for the launch.
constexpr uint64_t WaitLimit = 1'000'000'000, LaunchLimit = 5 * WaitLimit;
/// Nobody waits for a turn after this, so a thread that was held is never missed at a barrier.
constexpr uint64_t TurnsLimit = WaitLimit / 4;

// Bundles of this version hold PTX that was compiled with these sizes.
static_assert(sizeof(BlockVotes) == 88 && sizeof(ThreadVotes) == 152 && sizeof(Control) == 96);

} // namespace gpurace::trace
